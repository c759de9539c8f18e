//! The effects pipeline runs one way, and only its simulation looks at the disk. The inbox reads no project.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// Each module by its path below `effects`, with its code: no comments, strings or tests.
type Modules = BTreeMap<Vec<String>, String>;

fn modules() -> Modules {
    let top = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/effects");
    let not_code = Regex::new(r#"(?s)//[^\n]*|'\\?.'|r".*?"|"(\\.|[^"\\])*""#).unwrap();
    let (mut modules, mut open) = (Modules::new(), vec![top.clone()]);
    while let Some(path) = open.pop() {
        open.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        if path.is_file() && !path.ends_with("tests.rs") {
            let names = path.strip_prefix(&top).unwrap().with_extension("");
            let names =
                names.iter().map(|name| name.to_str().unwrap().to_owned()).filter(|name| name != "mod");
            let source = fs::read_to_string(&path).unwrap();
            let source = source.split("#[cfg(test)]\nmod ").next().unwrap();
            modules.insert(names.collect(), not_code.replace_all(source, "").into_owned());
        }
    }
    modules
}

/// The paths that a piece of code names, with `a::{b, c}` as two.
fn paths(code: &str) -> Vec<Vec<String>> {
    let group = Regex::new(r"([\w:]+::)\{([^{}]*)\}").unwrap();
    let mut code = code.to_owned();
    while let Some(found) = group.captures(&code) {
        let each: Vec<_> = found[2].split(',').map(|name| format!("{}{}", &found[1], name.trim())).collect();
        code.replace_range(found.get(0).unwrap().range(), &each.join(","));
    }
    let path = Regex::new(r"\w+(::\w+)+").unwrap();
    path.find_iter(&code).map(|found| found.as_str().split("::").map(str::to_owned).collect()).collect()
}

/// The other modules of `effects` whose items `module` names.
fn imports(modules: &Modules, module: &[String]) -> BTreeSet<Vec<String>> {
    let owner = |path: Vec<String>| {
        let ups = path.iter().take_while(|name| *name == "super").count();
        let full = match path[0].as_str() {
            "crate" if path[1] == "effects" => path[2..].to_vec(),
            "self" => [module, &path[1..]].concat(),
            _ => [&module[..module.len().checked_sub(ups)?], &path[ups..]].concat(),
        };
        (0..=full.len()).rev().map(|length| full[..length].to_vec()).find(|start| modules.contains_key(start))
    };
    paths(&modules[module]).into_iter().filter_map(owner).filter(|other| other != module).collect()
}

/// The modules that are in a circle of imports, or that depend on one.
fn tangled(modules: &Modules) -> Vec<String> {
    let mut left: BTreeMap<_, _> =
        modules.keys().map(|module| (module.clone(), imports(modules, module))).collect();
    while let Some(leaf) = left.iter().find(|(_, used)| !used.iter().any(|other| left.contains_key(other))) {
        left.remove(&leaf.0.clone());
    }
    left.keys().map(|module| module.join("::")).collect()
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut modules = modules();
    assert_eq!(tangled(&modules), [""; 0]);
    modules.get_mut(&["truth".to_owned()][..]).unwrap().push_str("use super::{names, simulate::{View}};");
    assert!(tangled(&modules).contains(&"truth".to_owned()));
}

/// A method is called without an import, so methods that are spread over files could hide a circle.
#[test]
fn a_type_has_all_its_methods_in_its_own_file() {
    let block = Regex::new(r"(?m)^impl(?:<[^>]*>)? (\w+)(?:<[^>]*>)? \{").unwrap();
    for (module, code) in modules() {
        for found in block.captures_iter(&code) {
            let definition = Regex::new(&format!(r"(struct|enum) {}\b", &found[1])).unwrap();
            assert!(definition.is_match(&code), "{module:?} adds methods to {}", &found[1]);
        }
    }
}

#[test]
fn the_stages_know_each_other_only_by_the_types_between_them() {
    let (modules, stages) = (modules(), ["tools", "simulate", "describe"]);
    let stage = |module: &[String]| module.first().filter(|name| stages.contains(&name.as_str())).cloned();
    for module in modules.keys().filter(|module| !module.is_empty() && module[0] != "analyzer") {
        for other in imports(&modules, module) {
            assert!(stage(&other).is_none() || stage(&other) == stage(module), "{module:?} uses {other:?}");
        }
    }
}

#[test]
fn only_the_simulation_looks_at_the_disk_and_only_through_the_workspace() {
    let direct = r"\b(fs|process|env|rustix|libc)::|\bstd::\{|\b(exists|try_exists|is_dir|is_file|is_symlink|metadata|symlink_metadata|read_dir|read_link|canonicalize)\(\)";
    let (direct, indirect) =
        (Regex::new(direct).unwrap(), Regex::new(r"workspace::[^F]|\.authorship|\.secrets\b").unwrap());
    for (module, code) in modules() {
        let may_look = module.first().is_some_and(|name| name == "simulate" || name == "analyzer");
        let found = direct.find(&code).or(indirect.find(&code).filter(|_| !may_look));
        assert_eq!(found.map(|found| found.as_str()), None, "{module:?}");
    }
}

/// A hub has no project, so whatever looked for one there would find nothing, and mask nothing.
#[test]
fn the_inbox_and_the_hub_import_nothing_that_reads_a_project() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let readers = Regex::new(
        r"\b(checkpoint::|workspace::|env_files|tool_files|project::|sessions::|of_project|LogEntry::of\b)",
    )
    .unwrap();
    assert!(readers.is_match(&fs::read_to_string(source.join("daemon/local.rs")).unwrap()));
    let mut open = vec![source.join("inbox"), source.join("hub.rs")];
    while let Some(path) = open.pop() {
        open.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        let code = fs::read_to_string(&path).unwrap_or_default();
        assert_eq!(readers.find(&code).map(|found| found.as_str()), None, "{}", path.display());
    }
}
