//! Only `platform` has code for one system alone, so all the rest is compiled and tested on both.

use std::fs;
use std::path::Path;

use regex_lite::Regex;

/// The source files that match, by their path below `src`.
fn files_with(pattern: &str) -> Vec<String> {
    let (source, pattern) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), Regex::new(pattern).unwrap());
    let (mut found, mut open) = (Vec::new(), vec![source.clone()]);
    while let Some(path) = open.pop() {
        open.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
        let is_rust = path.extension().is_some_and(|extension| extension == "rs");
        if is_rust && pattern.is_match(&fs::read_to_string(&path).unwrap()) {
            found.push(path.strip_prefix(&source).unwrap().display().to_string());
        }
    }
    found.sort();
    found
}

#[test]
fn only_platform_asks_which_system_this_is_or_reads_other_processes() {
    for pattern in [
        r"target_(os|vendor|family)|consts::OS",
        r#"procfs::|sysinfo::|proc_pidinfo::|bin/(ps|lsof)|new\("ps"\)"#,
    ] {
        let files = files_with(pattern);
        assert!(!files.is_empty() && files.iter().all(|file| file.starts_with("platform/")), "{files:?}");
    }
}

#[test]
fn nothing_opens_proc_by_hand() {
    // These two compare a command's words with it, and another test keeps them off the disk.
    assert_eq!(files_with(r#""/proc[/"]"#), ["effects/names.rs", "effects/simulate/secret_files.rs"]);
}
