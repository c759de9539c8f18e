//! Runs the tests in `tests/browser`, which drive the pages in Chromium.

use std::fs;
use std::process::Command;

use crate::common::*;

#[test]
#[ignore = "needs Node and Chromium; tests/run provides them"]
fn the_pages_work_in_chromium() {
    fetched("node_modules/playwright-core");
    let files = fs::read_dir(test_file("browser")).unwrap().map(|entry| entry.unwrap().path());
    let tests: Vec<_> = files.filter(|path| path.to_string_lossy().ends_with(".test.mjs")).collect();
    assert!(!tests.is_empty());
    succeed(
        Command::new("node").args(["--test", "--test-reporter=spec"]).args(tests).env("HOLDPOINT", BINARY),
    );
}
