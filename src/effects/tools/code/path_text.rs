//! Paths as text, which may have gaps.

use crate::shell::{UNKNOWN, among, file_name, is_known};

pub fn parent(path: &str) -> String {
    match path.trim_end_matches('/').rsplit_once('/') {
        _ if path.ends_with(UNKNOWN) || among(". ..", file_name(path)) => format!("{path}/.."),
        Some(("", _)) => "/".to_owned(),
        Some((folder, _)) => folder.to_owned(),
        None => ".".to_owned(),
    }
}

/// `path` without `.` and `..`, as far as it is known.
pub fn normal(path: &str) -> String {
    let mut names: Vec<&str> = Vec::new();
    for (at, name) in path.split('/').enumerate() {
        match name {
            "" | "." if at > 0 => {}
            ".." if names.len() > 1 && names.last().is_some_and(|last| is_known(last) && *last != "..") => {
                names.truncate(names.len() - 1)
            }
            _ => names.push(name),
        }
    }
    if names == [""] { "/".to_owned() } else { names.join("/") }
}
