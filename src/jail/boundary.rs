//! Telling from a command's output that it ran into the jail. The kernel does not say, so this is a
//! guess. It only ever picks what to tell the model, and never what to open.

use std::path::{Path, PathBuf};

use super::layout::{Access, Layout};

/// Errors come last, and output can be long.
const MOST_LINES: usize = 200;
const REFUSED: [&str; 6] =
    ["permission denied", "read-only file system", "operation not permitted", "eacces", "erofs", "eperm"];
/// Under bubblewrap, a hidden path is not there at all.
const ABSENT: [&str; 4] = ["no such file", "enoent", "nonexistent", "does not exist"];

/// The lines that tell of a refused or missing file, last first. In the output of a command that
/// succeeded, one that names no path is more likely a quotation.
pub fn suspects(output: &str, failed: bool) -> Vec<&str> {
    let lines = output.lines().rev().take(MOST_LINES).filter(|line| failed || line.contains('/'));
    lines.filter(|line| says(line, &REFUSED) || says(line, &ABSENT)).collect()
}

/// Whether a suspect line is about a path that the jail closes.
pub fn is_jails(line: &str, cwd: &Path, layout: &Layout) -> bool {
    let paths = paths_in(line, cwd);
    if says(line, &REFUSED) {
        return paths.is_empty() || paths.iter().any(|path| layout.access(&real(path)) != Access::Write);
    }
    // A missing file in a hidden folder is what creating one there looks like.
    let is_there = |path: &Path| path.ancestors().take(2).any(|it| it.exists() && it.parent().is_some());
    paths.iter().any(|path| is_there(path) && layout.access(&real(path)) == Access::Hidden)
}

fn says(line: &str, phrases: &[&str]) -> bool {
    let line = line.to_lowercase();
    phrases.iter().any(|phrase| line.contains(phrase))
}

/// Whatever in an error message could be a path, apart from the program that leads it.
fn paths_in(line: &str, cwd: &Path) -> Vec<PathBuf> {
    let message = match line.split_once(": ") {
        Some((program, rest)) if !program.contains(' ') && rest.contains('/') => rest,
        _ => line,
    };
    let phrases = message.split(['\'', '"', '`', '‘', '’', ':', ',', '(', ')']).map(str::trim);
    // A path may have spaces in it, or words before it.
    let candidates = phrases.flat_map(|phrase| match phrase.starts_with('/') {
        true => vec![phrase],
        false => phrase.split(' ').collect(),
    });
    candidates
        .filter(|word| word.contains('/') && !word.starts_with("//"))
        .map(|word| cwd.join(word))
        .collect()
}

/// The real path of the nearest thing that exists.
fn real(path: &Path) -> PathBuf {
    path.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_failure_on_a_closed_path_is_the_jails() {
        let root = tempfile::tempdir().unwrap();
        let home = root.path().canonicalize().unwrap();
        let shop = home.join("shop");
        std::fs::create_dir(&shop).unwrap();
        std::fs::create_dir(home.join("My Files")).unwrap();
        for (line, expected) in [
            ("cp: cannot stat 'HOME/My Files/x': No such file or directory", true),
            ("cat: ../My: Permission denied", true),
            ("OSError: [Errno 30] Read-only file system: 'HOME/new'", true),
            ("Error: EACCES: permission denied, open 'HOME/x'", true),
            ("error: Permission denied (os error 13)", true),
            ("/bin/bash: line 1: ./build.sh: Permission denied", false),
            ("cat: src/typo.rs: No such file or directory", false),
            ("cat: HOME/never/was: No such file or directory", false),
            ("copied HOME/My Files", false),
        ] {
            let line = line.replace("HOME", home.to_str().unwrap());
            let layout = Layout { areas: [(shop.clone(), Access::Write)].into(), ..Layout::default() };
            let found = suspects(&line, true).iter().any(|line| is_jails(line, &shop, &layout));
            assert_eq!(found, expected, "{line}");
        }
        assert!(suspects("case EACCES:", false).is_empty());
    }
}
