//! Reads the source far enough to tell which file imports which.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

/// A module's path below the crate: `["effects", "truth"]`.
pub type Module = Vec<String>;

/// Each module with its code: no comments, strings or tests.
pub static MODULES: LazyLock<BTreeMap<Module, String>> = LazyLock::new(|| {
    let not_code = Regex::new(r##"(?s)//[^\n]*|'\\?.'|\bb?r#".*?"#|\bb?r".*?"|"(\\.|[^"\\])*""##).unwrap();
    let inline_module = Regex::new(r"(?ms)^(pub )?mod \w+ \{$.*?^\}").unwrap();
    let module = |path: &PathBuf| -> Module {
        let names = path.strip_prefix(root().join("src")).unwrap().with_extension("");
        let names = names.iter().map(|name| name.to_str().unwrap().to_owned());
        names.filter(|name| name != "mod" && name != "lib").collect()
    };
    let code = |path: &PathBuf| {
        let source = fs::read_to_string(path).unwrap();
        let code = not_code.replace_all(source.split("#[cfg(test)]\nmod tests {").next().unwrap(), "");
        // In a module that is written inside a file, the first `super` is that file.
        let from_file = |found: &Captures| found[0].replace(" super::", " self::");
        inline_module.replace_all(&code, from_file).into_owned()
    };
    let sources = files("src").filter(|path| path.extension().is_some_and(|extension| extension == "rs"));
    let modules = sources.map(|path| (module(&path), code(&path)));
    modules.filter(|(module, _)| !module.iter().any(|name| name == "tests")).collect()
});

/// Each module with the others that it imports.
pub static IMPORTS: LazyLock<BTreeMap<Module, BTreeSet<Module>>> =
    LazyLock::new(|| MODULES.iter().map(|(module, code)| (module.clone(), imports(module, code))).collect());

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The file at this path in the repository, or all that are under it.
pub fn files(path: &str) -> impl Iterator<Item = PathBuf> + use<> {
    let (mut found, mut open) = (Vec::new(), vec![root().join(path)]);
    while let Some(path) = open.pop() {
        open.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        found.extend(path.is_file().then_some(path));
    }
    assert!(!found.is_empty(), "there is nothing at {path}");
    found.into_iter()
}

/// The other modules whose items `code` names, if it is that of `module`.
pub fn imports(module: &[String], code: &str) -> BTreeSet<Module> {
    let owner = |path: Vec<String>| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        let full = match path[0].as_str() {
            "crate" => path[1..].to_vec(),
            "self" => [module, &path[1..]].concat(),
            _ => [&module[..module.len().checked_sub(ups)?], &path[ups..]].concat(),
        };
        (0..=full.len()).rev().map(|length| full[..length].to_vec()).find(|start| MODULES.contains_key(start))
    };
    paths(code).into_iter().filter_map(owner).filter(|other| other != module).collect()
}

/// The paths that a piece of code names, with `a::{b, c}` as two.
fn paths(code: &str) -> Vec<Vec<String>> {
    static GROUP: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap());
    static PATH: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\w+(::(\w+|\*))+").unwrap());
    let spread = |group: &Captures| {
        let names = group[2].split(',').map(str::trim).filter(|name| !name.is_empty());
        names.map(|name| format!("{}{name}", &group[1])).collect::<Vec<_>>().join(",")
    };
    let mut code = code.to_owned();
    while code.contains("::{") {
        let flatter = GROUP.replace_all(&code, spread).into_owned();
        assert_ne!(flatter, code, "a group of imports cannot be read");
        code = flatter;
    }
    PATH.find_iter(&code).map(|found| found.as_str().split("::").map(str::to_owned).collect()).collect()
}
