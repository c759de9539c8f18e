//! The file that Gemini will open for a path. It corrects the model's paths after the hook has run,
//! so `@.env`, `%2Eenv` and, for an edit, a bare `settings.json` each lead to another file.

use std::collections::VecDeque;
use std::fs;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;

/// Gemini gives up after 50 folders, but skips ignored ones, so this must look further.
const MAX_FOLDERS: usize = 1000;

pub fn resolve(given: &str, project: &Path) -> PathBuf {
    let given = given.replace('\0', "");
    let path = without_mention(&given, project);
    let path = path.strip_prefix("file://").map_or(path, |url| url.strip_prefix("localhost").unwrap_or(url));
    normalize(Path::new(percent_decode_str(path).decode_utf8().as_deref().unwrap_or(path)))
}

/// The files that an edit may change. Where a relative path does not exist, Gemini searches the
/// project for a file of that name whose path ends with the given one.
pub fn edited(path: PathBuf, project: &Path) -> Vec<PathBuf> {
    if path.is_absolute() || project.join(&path).exists() {
        return vec![path];
    }
    let (mut found, mut folders) = (Vec::new(), VecDeque::from([project.to_owned()]));
    for _ in 0..MAX_FOLDERS {
        let Some(folder) = folders.pop_front() else { break };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let (name, file) = (entry.file_name(), entry.path());
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                folders.extend((name != ".git" && name != "node_modules").then_some(file));
            } else if path.file_name() == Some(&name)
                && file.to_string_lossy().ends_with(&*path.to_string_lossy())
            {
                found.push(file);
            }
        }
    }
    if found.is_empty() { vec![path] } else { found }
}

/// `@src/a.ts` is how a user mentions a file, unless there really is an `@src`.
fn without_mention<'a>(path: &'a str, project: &Path) -> &'a str {
    let first = path.split(['/', '\\']).next().unwrap_or(path);
    let is_literal = || project.join(path).exists() || (first != "@" && project.join(first).exists());
    let rest = path.strip_prefix('@').map(|rest| rest.trim_start_matches(['/', '\\']));
    rest.filter(|rest| !rest.is_empty() && !is_literal()).unwrap_or(path)
}

/// Node takes `..` out before it follows any link.
fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir if normal.file_name().is_some() => _ = normal.pop(),
            other => normal.push(other),
        }
    }
    if normal.as_os_str().is_empty() { ".".into() } else { normal }
}
