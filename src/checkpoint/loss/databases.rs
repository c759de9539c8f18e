//! The SQLite databases that a call has wiped.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::Result;

use crate::checkpoint::authorship::History;
use crate::checkpoint::database::{self, Version};
use crate::checkpoint::git;
use crate::checkpoint::node::Change;
use crate::checkpoint::store::Store;

/// Each database that was changed and is still there, with whether that lost someone's rows.
pub fn changed(store: &Store, history: &History, changes: &[&Change]) -> Result<BTreeMap<PathBuf, bool>> {
    let (first, last) = git::span(changes.iter().copied());
    let mut databases = BTreeMap::new();
    for change in changes {
        let path = database::main_file(&change.path);
        let is_one =
            path != change.path || (change.after.is_some() && database::is_one(store, change.before));
        if !is_one || databases.contains_key(&path) {
            continue;
        }
        let (before, after) =
            (Version::before(store, &path, first)?, Version::before(store, &path, last + 1)?);
        if before.main().is_some() && after.main().is_some() {
            let lineage = before
                .is_wiped_in(store, &after)
                .then(|| history.lineage(store, &path, first))
                .transpose()?;
            databases.insert(path, lineage.is_some_and(|lineage| !lineage.is_own && !lineage.was_replaced));
        }
    }
    Ok(databases)
}
