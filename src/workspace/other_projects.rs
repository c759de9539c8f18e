//! Telling the user's other projects from everything else that is kept in git.
//!
//! A work tree is a project unless it is how software or settings got there: home itself, a hidden
//! folder such as `~/.oh-my-zsh`, or someone else's checkout. In a repository of dotfiles, the files that
//! home links to are the user's live settings, and no part of a project either.

use std::cell::OnceCell;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::repository::Repository;

#[derive(Default)]
pub struct OtherProjects {
    linked_settings: OnceCell<Vec<PathBuf>>,
}

impl OtherProjects {
    /// Whether `path` is inside one. The top folder is not: moving or removing that is no edit.
    pub fn contain(&self, path: &Path, home: Option<&Path>) -> bool {
        let Some(repository) = Repository::containing(path).filter(|found| found.root != path) else {
            return false;
        };
        let root = &repository.root;
        let is_settings = |home: &Path| {
            let linked = || self.linked_settings.get_or_init(|| linked_settings(home));
            home.starts_with(root)
                || root.strip_prefix(home).is_ok_and(|below| is_hidden(below) || below.starts_with("Library"))
                || linked().iter().any(|setting| path.starts_with(setting) || setting.starts_with(path))
        };
        root.metadata().is_ok_and(|folder| folder.uid() == rustix::process::geteuid().as_raw())
            && repository.git_folder().is_some_and(|folder| folder.join("HEAD").is_file())
            && !home.is_some_and(is_settings)
    }
}

fn is_hidden(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b".")
}

/// Where the links among home's dotfiles lead, to the depth of `~/.ssh/config` and `~/.config/git/config`.
fn linked_settings(home: &Path) -> Vec<PathBuf> {
    let entries = |folder: &Path| -> Vec<PathBuf> {
        fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    };
    let mut settings = entries(home);
    settings.retain(|path| path.strip_prefix(home).is_ok_and(is_hidden));
    let configs = entries(&home.join(".config"));
    settings.extend(configs.iter().chain([&home.join(".ssh")]).flat_map(|folder| entries(folder)));
    settings.extend(configs);
    settings.iter().filter(|path| path.is_symlink()).filter_map(|link| link.canonicalize().ok()).collect()
}
