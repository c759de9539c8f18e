//! Disks that ignore case: a Mac's by default, and under WSL those of Windows.
//!
//! `SRC/A.txt` opens `src/a.txt` there, but git and holdpoint's own lists know only the second spelling.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::os::{OS, Os};

/// The last name in `path` in the case that it has on disk. `None` if nothing is there, or if the disk minds case.
///
/// Nothing else of the name changes. A Mac may store `é` as two characters, which git reports as one.
pub fn name_on_disk(path: &Path) -> Option<OsString> {
    let name = path.file_name()?.to_str()?;
    let is_same = |found: &OsString| found.to_string_lossy().to_lowercase() == name.to_lowercase();
    // macOS spells a real path as the disk does, which saves listing the folder. It would follow a link, though.
    if OS == Os::Mac && !path.is_symlink() {
        return path.canonicalize().ok()?.file_name().map(OsStr::to_owned).filter(is_same);
    }
    let folder = path.parent().filter(|_| ignores_case(path))?;
    let names = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.file_name());
    // Two hard links can differ only in case, and then each is its own name.
    names.filter(is_same).max_by_key(|found| found == name)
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
