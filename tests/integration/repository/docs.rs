//! The examples in the README and the manual are true.

use std::fs;
use std::path::{Path, PathBuf};

use crate::common::*;

fn pages() -> Vec<(PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let paths = fs::read_dir(root.join("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain([root.join("README.md")]);
    let pages = paths.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The fenced blocks of one language.
fn blocks(language: &str) -> Vec<String> {
    let in_page = |(_, page): (PathBuf, String)| {
        let fenced = page.split("```").skip(1).step_by(2);
        fenced
            .filter_map(|block| Some(block.strip_prefix(language)?.strip_prefix('\n')?.to_owned()))
            .collect::<Vec<_>>()
    };
    let blocks: Vec<String> = pages().into_iter().flat_map(in_page).collect();
    assert!(!blocks.is_empty());
    blocks
}

/// Whether `text` is `pattern`, with each `…` standing for any text.
fn fits(pattern: &str, text: &str) -> bool {
    let pieces: Vec<String> = pattern.split('…').map(regex_lite::escape).collect();
    regex_lite::Regex::new(&format!("(?s)^{}$", pieces.join(".*"))).unwrap().is_match(text)
}

#[test]
fn each_config_and_tool_file_loads_and_fits_its_examples() {
    let world = World::new();
    for config in blocks("toml") {
        if let Some((name, _)) = config.strip_prefix("# tools/").and_then(|rest| rest.split_once('\n')) {
            world.write(world.state.join("tools").join(name), &config);
            let report = world.doctor();
            assert_has(&report, &format!("ok    tools        {}/tools/{name}, with", world.state.display()));
            continue;
        }
        world.configure(&config);
        world.ok(&["check", "ls"]);
        if config.contains("[[rule]]") {
            assert_has(&world.doctor(), "ok    rules");
        }
    }
}

#[test]
fn each_transcript_is_what_its_commands_print() {
    for transcript in blocks("console") {
        let world = World::new();
        copy_binary(&world.home.join("bin/holdpoint"));
        let path = format!("{}/bin:{}", world.home.display(), std::env::var("PATH").unwrap());
        for step in format!("\n{}", transcript.trim_end()).split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let printed = succeed(world.program("/bin/sh").args(["-c", command]).env("PATH", &path));
            assert!(fits(shown, printed.trim_end()), "{command} printed:\n{printed}");
        }
    }
}

#[test]
fn each_command_line_has_only_verbs_and_flags_that_exist() {
    let world = World::new();
    for block in blocks("sh") {
        for line in block.lines().filter_map(|line| line.strip_prefix("holdpoint ")) {
            let words = shlex::split(line).unwrap();
            let own = words.iter().map(String::as_str).take_while(|word| !matches!(*word, "--" | "|" | ">"));
            // A bad word before it is still an error, and nothing is carried out.
            assert_has(&world.ok(&own.chain(["--help"]).collect::<Vec<_>>()), "Usage:");
        }
    }
}

#[test]
fn the_reference_has_every_verb_and_config_key() {
    let world = World::with_config("unknown = 1");
    let reference = pages().into_iter().find(|(path, _)| path.ends_with("reference.md")).unwrap().1;
    let help = world.ok(&["--help"]);
    let verbs = help
        .lines()
        .skip_while(|line| *line != "Commands:")
        .skip(1)
        .map_while(|line| line.split_whitespace().next());
    verbs.filter(|verb| *verb != "help").for_each(|verb| assert_has(&reference, &format!("| `{verb}")));
    let error = world.refused(&["check", "ls"]);
    let keys = error.split_once("expected one of").unwrap().1.split('`').skip(1).step_by(2);
    for key in keys {
        assert!(
            [format!("{key} = "), format!("[{key}")].iter().any(|spelling| reference.contains(spelling)),
            "{key}"
        );
    }
}

#[test]
fn each_link_and_each_test_that_is_cited_exists() {
    let link = regex_lite::Regex::new(r"\]\(([^):#]+)(?:#([^)]+))?\)").unwrap();
    let cited = regex_lite::Regex::new(r"`([\w:]+)::(\w+_\w+_\w+)`").unwrap();
    for (path, page) in pages() {
        for found in link.captures_iter(&page) {
            let target = path.with_file_name(&found[1]);
            assert!(target.exists(), "{} links to {}", path.display(), &found[1]);
            if let Some(anchor) = found.get(2) {
                assert_has(
                    &fs::read_to_string(target).unwrap().to_lowercase().replace(' ', "-"),
                    &format!("#-{}\n", anchor.as_str()),
                );
            }
        }
        for found in cited.captures_iter(&page) {
            assert_has(
                &fs::read_to_string(test_file(&format!("integration/{}.rs", found[1].replace("::", "/"))))
                    .unwrap(),
                &format!("fn {}", &found[2]),
            );
        }
    }
}

#[test]
fn modules_use_only_what_the_architecture_page_says() {
    let page = pages().into_iter().find(|(path, _)| path.ends_with("architecture.md")).unwrap().1;
    let table = page.split_once("## Modules").unwrap().1.split_once("\n## ").unwrap().0;
    let rows: Vec<Vec<&str>> =
        table.lines().filter(|line| line.starts_with("| `")).map(|line| line.split('|').collect()).collect();
    let names = |row: &[&str]| row[1].split('`').skip(1).step_by(2).map(str::to_owned).collect::<Vec<_>>();
    let modules: Vec<String> = rows.iter().flat_map(|row| names(row)).collect();
    // The first name after `crate::`, or each name in `crate::{a, b}`.
    let used = regex_lite::Regex::new(r"crate::(\w+|\{[^}]*\})").unwrap();
    for row in rows.iter().filter(|row| row[3].trim() != "all") {
        for module in names(row) {
            let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(&module);
            let mut paths = vec![folder.with_extension("rs"), folder];
            assert!(paths.iter().any(|path| path.exists()), "{module}");
            while let Some(path) = paths.pop() {
                paths.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
                let is_tests = path.ends_with("tests.rs");
                let source = fs::read_to_string(&path).ok().filter(|_| !is_tests).unwrap_or_default();
                for found in used.captures_iter(&source) {
                    let others = found[1]
                        .split(|c: char| !c.is_alphanumeric())
                        .filter(|name| *name != module && modules.iter().any(|known| known == name));
                    others.for_each(|other| {
                        assert!(
                            row[3].contains(other) != row[3].contains("except"),
                            "{} uses {other}",
                            path.display()
                        )
                    });
                }
            }
        }
    }
}
