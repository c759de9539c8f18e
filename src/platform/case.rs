//! Disks that ignore case: a Mac's by default, and under WSL those of Windows.
//!
//! `SRC/A.txt` opens `src/a.txt` there, but git and holdpoint's own lists know only the second spelling.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::os::{OS, Os};

/// The last name in `path` as the disk spells it. `None` if nothing is there, or if the disk minds case.
pub fn name_on_disk(path: &Path) -> Option<OsString> {
    // macOS spells a real path as the disk does, which saves listing the folder. It would follow a link, though.
    if OS == Os::Mac && !path.is_symlink() {
        return path.canonicalize().ok()?.file_name().map(OsStr::to_owned);
    }
    let name = path.file_name()?.to_str().filter(|_| ignores_case(path))?;
    let lower = name.to_lowercase();
    let names = fs::read_dir(path.parent()?).ok()?.flatten().map(|entry| entry.file_name());
    // Two hard links can differ only in case, and then each is its own name.
    names.filter(|found| found.to_string_lossy().to_lowercase() == lower).max_by_key(|found| found == name)
}

/// Whether what is at `path` is also found by its name in another case.
pub fn ignores_case(path: &Path) -> bool {
    let Some(name) = path.file_name().and_then(OsStr::to_str) else { return false };
    let other = [name.to_ascii_uppercase(), name.to_lowercase(), name.to_uppercase()]
        .into_iter()
        .find(|it| it != name);
    let identity = |path: &Path| fs::symlink_metadata(path).ok().map(|found| (found.dev(), found.ino()));
    other
        .and_then(|other| identity(&path.with_file_name(other)))
        .is_some_and(|other| identity(path) == Some(other))
}
