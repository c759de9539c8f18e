//! The crate's build script. It indexes `builtin/` by program name, so that a call parses only the files
//! of the programs that it runs, and so that adding a file is all that it takes to add a tool.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::PathBuf;
use std::{env, fs};

use toml::de::{DeTable, DeValue};

const FOLDER: &str = "src/toolfile/builtin";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed={FOLDER}");
    let mut arms = BTreeMap::new();
    for file in fs::read_dir(FOLDER)? {
        let path = file?.path();
        if path.extension().is_some_and(|extension| extension == "toml") {
            let programs = programs(&fs::read_to_string(&path)?);
            arms.insert(programs.map_err(|error| format!("{}: {error}", path.display()))?, path);
        }
    }
    // A program that two files claim is an unreachable pattern.
    let mut index = String::from(
        "#[deny(unreachable_patterns)]\nfn builtin(program: &str) -> Option<&'static str> {\nSome(match program {\n",
    );
    for (programs, path) in arms {
        index += &format!("{programs} => include_str!({:?}),\n", path.canonicalize()?);
    }
    index += "_ => return None,\n})\n}\n";
    Ok(fs::write(PathBuf::from(env::var("OUT_DIR")?).join("builtin.rs"), index)?)
}

/// A file's `programs`, as a pattern: `"kubectl" | "oc"`.
fn programs(source: &str) -> Result<String, Box<dyn Error>> {
    let table = DeTable::parse(source)?.into_inner();
    let Some(DeValue::Array(names)) = table.get("programs").map(|names| names.get_ref()) else {
        return Err("`programs` must be an array of names".into());
    };
    let names = names.iter().filter_map(|name| name.get_ref().as_str());
    Ok(names.map(|name| format!("{name:?}")).collect::<Vec<_>>().join(" | "))
}
