//! What an import gives: one of the project's own modules, which is read, or else a foreign value.

use super::library::settings;
use super::modules::Module;
use super::path_text;
use super::state::Process;
use super::value::{Handle, Value};
use crate::effects::operation::Syntax;
use crate::effects::tools::environment::Keep;
use crate::shell::is_known;

/// What runs a module's code.
pub trait Loader<'a, 'b: 'a> {
    fn process(&mut self) -> &mut Process<'a, 'b>;
    /// Reads the module in this file, unless that has been done, and returns what it exports.
    fn load(&mut self, path: &str) -> Option<Value>;
}

pub fn import<'a, 'b: 'a>(loader: &mut impl Loader<'a, 'b>, specifier: &str) -> Value {
    let process = loader.process();
    process.seen.runs_tests |= specifier == "node:test";
    let specifier = specifier.trim_start_matches("node:").trim_start_matches("npm:");
    if specifier == "dotenv/config" {
        let path = process.environment.get("DOTENV_CONFIG_PATH").map(Value::of_setting);
        settings::load(process, path.as_ref(), Keep::Old);
    }
    let folder = if process.file.is_empty() {
        process.out.location.folder.clone()
    } else {
        path_text::parent(&process.file)
    };
    let own = match process.syntax {
        _ if !is_known(specifier) => None,
        Syntax::Python => python(loader, specifier, folder),
        _ => {
            let path = process.modules.javascript(process.files, specifier, &folder);
            if process.seen.mocked.iter().any(|mocked| mocked == path.as_deref().unwrap_or(specifier)) {
                return Value::foreign(specifier, Handle::Inert);
            }
            path.and_then(|path| loader.load(&path))
        }
    };
    own.unwrap_or_else(|| {
        Value::foreign(&specifier.trim_start_matches(['.', '/']).replace('/', "."), Handle::None)
    })
}

/// `package.name` in Python, if that is a file which the package has not imported itself.
pub fn submodule<'a, 'b: 'a>(
    loader: &mut impl Loader<'a, 'b>,
    package: &Value,
    name: &Value,
) -> Option<Value> {
    let heap = &loader.process().heap;
    let folder =
        heap.field(package, "__path__").filter(|_| heap.field(package, &name.text()).is_none())?.text();
    load_python(loader, &format!("{folder}/{}", name.text()))
}

fn python<'a, 'b: 'a>(loader: &mut impl Loader<'a, 'b>, specifier: &str, folder: String) -> Option<Value> {
    let name = specifier.trim_start_matches('.');
    let mut names = name.split('.').filter(|name| !name.is_empty());
    let mut module = match specifier.len() - name.len() {
        0 => {
            let (first, roots) = (names.next()?, loader.process().modules.roots.clone());
            roots.iter().rev().find_map(|root| load_python(loader, &format!("{root}/{first}")))?
        }
        dots => load_python(loader, &(1..dots).fold(folder, |folder, _| path_text::parent(&folder)))?,
    };
    for name in names {
        let package = loader.process().heap.field(&module, "__path__")?.text();
        module = load_python(loader, &format!("{package}/{name}"))?;
    }
    Some(module)
}

fn load_python<'a, 'b: 'a>(loader: &mut impl Loader<'a, 'b>, stem: &str) -> Option<Value> {
    let process = loader.process();
    match process.modules.python(process.files, stem)? {
        Module::File(file) => loader.load(&file),
        Module::Folder => Some(process.heap.record_of([("__path__", Value::of(stem))])),
    }
}
