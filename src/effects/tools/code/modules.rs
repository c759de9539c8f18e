//! Finds the project's own file that an import names. Installed packages are never read.

use std::collections::HashMap;

use super::path_text;
use crate::effects::operation::ProjectFiles;

const EXTENSIONS: [&str; 9] = ["ts", "js", "mjs", "cjs", "mts", "cts", "tsx", "jsx", "json"];

pub struct Modules {
    /// The folder in which the program starts.
    top: String,
    /// The folders in which Python looks for a module, from the last to the first.
    pub roots: Vec<String>,
    /// The folders that have been listed, so that an import costs no look at the disk of its own.
    listings: HashMap<String, Vec<(String, bool)>>,
}

/// A module of Python's.
pub enum Module {
    File(String),
    /// A package with no `__init__.py`.
    Folder,
}

impl Modules {
    pub fn new(top: &str) -> Self {
        Self {
            top: top.to_owned(),
            roots: vec![format!("{top}/src"), top.to_owned()],
            listings: HashMap::new(),
        }
    }

    fn of(&mut self, files: &dyn ProjectFiles, folder: &str) -> &[(String, bool)] {
        self.listings.entry(folder.to_owned()).or_insert_with(|| files.entries(folder))
    }

    fn has(&mut self, files: &dyn ProjectFiles, path: &str, is_folder: bool) -> bool {
        let (folder, name) = path.rsplit_once('/').unwrap_or_default();
        self.of(files, folder).iter().any(|entry| entry.0 == name && entry.1 == is_folder)
    }

    /// The module whose path without `.py` is `stem`.
    pub fn python(&mut self, files: &dyn ProjectFiles, stem: &str) -> Option<Module> {
        let (file, package) = (format!("{stem}.py"), format!("{stem}/__init__.py"));
        if self.has(files, stem, true) && self.has(files, &package, false) {
            Some(Module::File(package))
        } else if self.has(files, &file, false) {
            Some(Module::File(file))
        } else {
            let has_code = self.has(files, stem, true)
                && self.of(files, stem).iter().any(|(name, _)| name.ends_with(".py"));
            has_code.then_some(Module::Folder)
        }
    }

    /// `@/` and `~/` are taken to mean the project's `src` or its top, as they nearly always do.
    pub fn javascript(
        &mut self,
        files: &dyn ProjectFiles,
        specifier: &str,
        importer: &str,
    ) -> Option<String> {
        let top = &self.top;
        let stems = match specifier.strip_prefix("@/").or(specifier.strip_prefix("~/")) {
            Some(rest) => vec![format!("{top}/src/{rest}"), format!("{top}/{rest}")],
            None if specifier.starts_with('/') => vec![specifier.to_owned()],
            None if specifier.starts_with('.') => vec![format!("{importer}/{specifier}")],
            None => return None,
        };
        stems
            .iter()
            .map(|stem| path_text::normal(stem))
            .filter(|stem| !stem.contains("/node_modules/"))
            .find_map(|stem| {
                // TypeScript imports `./a.ts` as `./a.js`.
                let bases = [stem.strip_suffix(".js").unwrap_or(&stem).to_owned(), format!("{stem}/index")];
                let guesses =
                    bases.iter().flat_map(|base| EXTENSIONS.map(|extension| format!("{base}.{extension}")));
                [stem.clone()].into_iter().chain(guesses).find(|path| self.has(files, path, false))
            })
    }
}
