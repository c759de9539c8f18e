//! Asks git whether it has versions of files.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::checkpoint::git::BlobIds;
use crate::checkpoint::node::{Change, Content};
use crate::checkpoint::store::Store;
use crate::workspace::{Git, Repository};

/// One version of one file.
pub type File<'p> = (&'p Path, Content);

/// `git::known` or `git::saved`.
pub type Search = fn(&Git, &[&BlobIds]) -> HashSet<String>;

/// Those of the files that `search` finds in their repository. `changes` are the call's, which may have
/// taken a submodule's `.git` file away.
pub fn among<'p>(
    store: &Store,
    changes: &[Change],
    files: &[File<'p>],
    search: Search,
) -> Result<HashSet<File<'p>>> {
    let detached: Vec<_> = changes.iter().filter_map(|change| detached(store, change)).collect();
    let mut by_repository: BTreeMap<PathBuf, Vec<_>> = BTreeMap::new();
    for &(path, content) in files {
        let former = detached
            .iter()
            .rfind(|(root, _)| path.starts_with(root))
            .map(|(_, git_folder)| git_folder.clone());
        if let Some(repository) = former.or_else(|| Some(Repository::containing(path)?.root)) {
            by_repository
                .entry(repository)
                .or_default()
                .push(((path, content), BlobIds::of(&store.read(content)?)));
        }
    }
    let mut saved = HashSet::new();
    for (repository, files) in by_repository {
        let ids = search(
            &Git::new(&repository, store.deadline),
            &files.iter().map(|(_, blob)| blob).collect::<Vec<_>>(),
        );
        saved.extend(files.iter().filter(|(_, blob)| blob.is_among(&ids)).map(|(file, _)| *file));
    }
    Ok(saved)
}

/// The work tree whose `.git` file was deleted, with the git folder that it pointed to, if that is still there.
fn detached<'c>(store: &Store, change: &'c Change) -> Option<(&'c Path, PathBuf)> {
    let pointer =
        change.before.filter(|_| change.after.is_none() && change.path.ends_with(".git"))?.kept_file()?;
    let (root, pointer) = (change.path.parent()?, store.read(pointer).ok()?);
    let git_folder = root.join(Repository::pointed_to(&pointer)?);
    git_folder.is_dir().then_some((root, git_folder))
}
