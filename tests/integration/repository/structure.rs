//! No files import each other in a circle. The effects pipeline runs one way, and only its simulation looks at the
//! disk. The inbox reads no project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;

use super::sources::{IMPORTS, MODULES, Module, files, imports, root};

/// Files that each import the next, and the last the first. It is empty if there is no such circle.
fn circle<T: Ord + Clone>(mut imports: BTreeMap<T, BTreeSet<T>>) -> Vec<T> {
    let next = |imports: &BTreeMap<T, BTreeSet<T>>, file: &T| {
        imports[file].iter().find(|other| imports.contains_key(other)).cloned()
    };
    while let Some(leaf) = imports.keys().find(|file| next(&imports, file).is_none()).cloned() {
        imports.remove(&leaf);
    }
    // Each file that is left imports another, so any walk comes back to one that it has passed.
    let mut walk = Vec::from_iter(imports.keys().next().cloned());
    while let Some(file) = walk.last().and_then(|last| next(&imports, last)) {
        match walk.iter().position(|earlier| *earlier == file) {
            Some(start) => return walk.split_off(start),
            None => walk.push(file),
        }
    }
    walk
}

/// The modules of `effects`, each with its path below that.
fn in_effects<T>(all: &BTreeMap<Module, T>) -> impl Iterator<Item = (&[String], &T)> {
    all.iter().filter_map(|(module, value)| Some((below_effects(module)?, value)))
}

fn below_effects(module: &[String]) -> Option<&[String]> {
    module.split_first().filter(|(top, _)| *top == "effects").map(|(_, rest)| rest)
}

#[test]
fn no_rust_files_import_each_other_in_a_circle() {
    assert_eq!(circle(IMPORTS.clone()), Vec::<Module>::new());
    let truth = Module::from(["effects", "truth"].map(str::to_owned));
    for import in ["use super::{names, simulate::{View}};", "use super::*;", "fn f() { crate::hook::run() }"]
    {
        let mut tangled = IMPORTS.clone();
        tangled.insert(truth.clone(), imports(&truth, import));
        assert!(circle(tangled).contains(&truth), "{import}");
    }
}

#[test]
fn no_scripts_import_each_other_in_a_circle() {
    let import = Regex::new(r#"(?:from|import)[ (]"\./([^"]+)""#).unwrap();
    let imports = |path: PathBuf| {
        let code = fs::read_to_string(&path).unwrap();
        let imported = import.captures_iter(&code).map(|found| path.with_file_name(&found[1])).collect();
        (path, imported)
    };
    let scripts =
        files("src").chain(files("hooks")).filter(|path| path.extension().is_some_and(|it| it == "js"));
    let mut scripts: BTreeMap<PathBuf, BTreeSet<PathBuf>> = scripts.map(imports).collect();
    assert_eq!(circle(scripts.clone()), Vec::<PathBuf>::new());
    let [main, dom] = ["main.js", "dom.js"].map(|name| root().join("src/inbox/web/assets").join(name));
    scripts.insert(dom.clone(), [main].into());
    assert!(circle(scripts).contains(&dom));
}

/// A method is called without an import, so methods that are spread over files could hide a circle between stages.
#[test]
fn a_type_of_the_effects_pipeline_has_all_its_methods_in_its_own_file() {
    let block = Regex::new(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{").unwrap();
    for (module, code) in in_effects(&MODULES) {
        for found in block.captures_iter(code) {
            let definition = Regex::new(&format!(r"(struct|enum) {}\b", &found[1])).unwrap();
            assert!(definition.is_match(code), "{module:?} adds methods to {}", &found[1]);
        }
    }
}

#[test]
fn the_stages_know_each_other_only_by_the_types_between_them() {
    let stages = ["tools", "simulate", "describe"];
    let stage = |module: &[String]| module.first().filter(|name| stages.contains(&name.as_str())).cloned();
    for (module, imported) in
        in_effects(&IMPORTS).filter(|(module, _)| !module.is_empty() && module[0] != "analyzer")
    {
        for other in imported.iter().filter_map(|other| below_effects(other)) {
            assert!(stage(other).is_none() || stage(other) == stage(module), "{module:?} uses {other:?}");
        }
    }
}

#[test]
fn only_the_simulation_looks_at_the_disk_and_only_through_the_workspace() {
    let direct = r"\b(fs|process|env|rustix|libc)::|\bstd::\{|\b(exists|try_exists|is_dir|is_file|is_symlink|metadata|symlink_metadata|read_dir|read_link|canonicalize)\(\)";
    let (direct, indirect) =
        (Regex::new(direct).unwrap(), Regex::new(r"workspace::[^F]|\.authorship|\.secrets\b").unwrap());
    for (module, code) in in_effects(&MODULES) {
        let may_look = module.first().is_some_and(|name| name == "simulate" || name == "analyzer");
        let found = direct.find(code).or(indirect.find(code).filter(|_| !may_look));
        assert_eq!(found.map(|found| found.as_str()), None, "{module:?}");
    }
}

/// A hub has no project, so whatever looked for one there would find nothing, and mask nothing.
#[test]
fn the_inbox_and_the_hub_import_nothing_that_reads_a_project() {
    let readers = Regex::new(
        r"\b(checkpoint::|workspace::|env_files|tool_files|project::|sessions::|of_project|LogEntry::of\b)",
    )
    .unwrap();
    assert!(readers.is_match(&fs::read_to_string(root().join("src/daemon/local.rs")).unwrap()));
    for path in files("src/inbox").chain(files("src/hub.rs")) {
        let code = fs::read_to_string(&path).unwrap();
        assert_eq!(readers.find(&code).map(|found| found.as_str()), None, "{}", path.display());
    }
}
