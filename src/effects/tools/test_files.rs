//! Finds a project's test files, within limits that keep an ordinary test run cheap.

use std::collections::VecDeque;
use std::path::Path;

use crate::effects::names;
use crate::effects::operation::ProjectFiles;
use crate::shell::{among, file_name, is_known, is_pattern};

const TEST_FOLDERS: &str = "tests test spec specs __tests__ e2e integration cypress";
const SKIPPED: &str = "node_modules vendor target dist build venv env site-packages __pycache__ deps _build coverage \
    __snapshots__ testdata public static assets docs";

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct Limits {
    folders: usize,
    files: usize,
}

impl Limits {
    /// Where no setting names a real database, so that only a test which spells one out could reach it.
    pub const GLANCE: Self = Self { folders: 8, files: 16 };
    pub const THOROUGH: Self = Self { folders: 200, files: 400 };
}

pub struct TestFile {
    pub path: String,
    pub text: String,
}

impl TestFile {
    /// The number of the first line that has one of these words, and that word.
    pub fn find<'w>(&self, words: &[&'w str]) -> Option<(usize, &'w str)> {
        let is_comment =
            |line: &str| ["//", "#", "*", "/*"].iter().any(|mark| line.trim_start().starts_with(mark));
        let mut lines =
            self.has(words).then(|| self.text.lines().enumerate())?.filter(|(_, line)| !is_comment(line));
        lines.find_map(|(at, line)| Some((at + 1, *words.iter().find(|word| line.contains(**word))?)))
    }

    pub fn has(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.text.contains(word))
    }
}

/// Whether a file is a test or a part of the tests' set-up, going by its path below `top`.
pub fn is_for_tests(path: &str, top: &str) -> bool {
    let path = path.strip_prefix(top).unwrap_or(file_name(path));
    let mut words = path.split(['/', '.', '_', '-']);
    names::is_for_tests(Path::new(path))
        || words.any(|word| among("integration cypress setup setupTests", word))
}

/// The files and folders that these operands name. Others are filters, or the values of options.
pub fn named(files: &dyn ProjectFiles, top: &str, operands: &[&str]) -> Vec<String> {
    let paths =
        operands.iter().filter(|word| is_known(word)).take(Limits::THOROUGH.files).filter_map(|word| {
            // Of a pattern, only the folder counts. After a colon comes a line or a test's name.
            let fixed: String =
                word.split(':').next()?.split_inclusive('/').take_while(|name| !is_pattern(name)).collect();
            let path = if fixed.starts_with('/') {
                fixed
            } else {
                format!("{top}/{}", fixed.trim_start_matches("./"))
            };
            Some(path.trim_end_matches("...").trim_end_matches("/.").trim_end_matches('/').to_owned())
        });
    paths.filter(|path| files.is_folder(path).is_some()).collect()
}

/// Reads the files in and below `starts` that `is_wanted` picks by their path. Test folders come first.
pub fn search(
    files: &dyn ProjectFiles,
    starts: &[String],
    limits: Limits,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<TestFile> {
    let (folders, mut paths): (Vec<_>, Vec<_>) =
        starts.iter().cloned().partition(|path| files.is_folder(path) == Some(true));
    let (mut open, wanted) = (VecDeque::from(folders), paths.len() + limits.files);
    for _ in 0..limits.folders {
        let Some(folder) = open.pop_front().filter(|_| paths.len() < wanted) else { break };
        let is_in_tests = starts.iter().any(|start| is_for_tests(&folder, start));
        for (name, is_folder) in files.entries(&folder) {
            let path = format!("{folder}/{name}");
            match is_folder {
                true if name.starts_with('.') || among(SKIPPED, &name) => {}
                true if is_in_tests || among(TEST_FOLDERS, &name) => open.push_front(path),
                true => open.push_back(path),
                false => paths.extend(is_wanted(&path).then_some(path)),
            }
        }
    }
    paths.truncate(wanted);
    read(files, paths)
}

pub fn read(files: &dyn ProjectFiles, paths: impl IntoIterator<Item = String>) -> Vec<TestFile> {
    paths.into_iter().filter_map(|path| Some(TestFile { text: files.text(&path)?, path })).collect()
}
