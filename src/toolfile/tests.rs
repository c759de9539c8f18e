use std::fs;
use std::path::Path;

use super::examples::Example;
use super::*;

/// Each built-in file's name and text, and the fallback's.
fn built_in_files() -> Vec<(String, String)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src/toolfile");
    let paths = fs::read_dir(folder.join("builtin")).unwrap().map(|file| file.unwrap().path());
    let read =
        |path: &Path| (path.file_name().unwrap().display().to_string(), fs::read_to_string(path).unwrap());
    paths.chain([folder.join("fallback.toml")]).map(|path| read(&path)).collect()
}

#[test]
fn each_built_in_entry_has_a_reason_a_hit_and_a_near_miss_that_are_true() {
    let (library, mut faults) = (Library::default(), Vec::new());
    for (name, source) in built_in_files() {
        let file = ToolFile::parse(&source).unwrap_or_else(|error| panic!("{name}, {error}"));
        let program = file.programs.words().next().unwrap_or("acme");
        let checked = ToolFile::check_examples(&source, program, false).unwrap();
        faults.extend(checked.faults.iter().map(|fault| format!("{name}, {fault}")));
        let harms = |example: &str| {
            let found = library.examine(Example::parse(example, program, &file).unwrap().input()).trusted;
            found
                .into_iter()
                .filter_map(|found| if let Finding::Harm(harm) = found { Some(harm) } else { None })
        };
        for entry in file.commands.iter().map(|entry| entry.get_ref()) {
            let is_whole = !entry.reason.is_empty() && !entry.examples.is_empty() && !entry.not.is_empty();
            assert!(is_whole && entry.title.is_some() == entry.effect.is_some(), "{name}: {entry:?}");
            // With the fallback and the other entries, a hit has just this effect, and a near miss none.
            let Some(id) = entry.effect else { continue };
            let wrong_hits = entry.examples.words().filter(|hit| !harms(hit).map(|harm| harm.id).eq([id]));
            let wrong_misses = entry.not.words().filter(|miss| harms(miss).next().is_some());
            for example in wrong_hits.chain(wrong_misses) {
                faults.push(format!("{name}: `{example}` gives {:?}", harms(example).collect::<Vec<_>>()));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
