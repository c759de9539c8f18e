//! What the latest checkpoint keeps, and what it does not.

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::git_layout::GitPath;
use super::node::{Gap, Node};
use super::store::Store;
use crate::model::text;

const MOST_NAMED: usize = 3;

/// How much of some paths is kept.
#[derive(Debug, Default)]
pub struct Coverage {
    pub files: usize,
    pub bytes: u64,
    pub gaps: Gaps,
}

/// What is not kept, apart from what a tool can make again. Each is a path as a person would write it.
#[derive(Debug, Default)]
pub struct Gaps(Vec<(String, Gap)>);

impl Coverage {
    /// Of the files at and under `paths`.
    pub fn of(store: &Store, project: &Path, paths: &[PathBuf]) -> Result<Self> {
        let (mut coverage, trees) =
            (Self::default(), if paths.is_empty() { Vec::new() } else { store.trees()? });
        let is_in_tree = |path: &Path| trees.iter().any(|(root, _)| path.starts_with(root));
        for path in paths {
            let Some(node) = store.node(path)? else {
                if path.symlink_metadata().is_ok() {
                    coverage.gaps.add(
                        project,
                        path,
                        if is_in_tree(path) { Gap::Unlisted } else { Gap::TooLarge },
                    );
                }
                continue;
            };
            // Outside a tree, a folder is left unlisted only for its size.
            let node = Node {
                gap: node
                    .gap
                    .map(|gap| if gap == Gap::Unlisted && !is_in_tree(path) { Gap::TooLarge } else { gap }),
                ..node
            };
            let inside = if node.is_folder() { store.nodes_under(path)? } else { Vec::new() };
            inside
                .iter()
                .chain([&(path.clone(), node)])
                .for_each(|(path, node)| coverage.add(project, path, node));
        }
        Ok(coverage)
    }

    fn add(&mut self, project: &Path, path: &Path, node: &Node) {
        match node.gap {
            Some(gap) => self.gaps.add(project, path, gap),
            None if node.is_folder() => {}
            None => (self.files, self.bytes) = (self.files + 1, self.bytes + node.size),
        }
    }
}

impl Gaps {
    /// Those of a whole project. A pack whose unpushed commits are kept is none: a remote has the rest.
    pub fn of_project(store: &Store, root: &Path) -> Result<Self> {
        let mut gaps = Self::default();
        if store.node(root)?.is_none_or(|node| node.gap == Some(Gap::Unlisted)) {
            gaps.0.push(("part of the project".into(), Gap::Unlisted));
        }
        for (path, node) in store.gaps_under(root)? {
            let is_pushed = node.content.is_some() && GitPath::of(&path).is_some_and(|git| git.is_pack());
            node.gap
                .filter(|gap| *gap != Gap::Unlisted && !is_pushed)
                .inspect(|gap| gaps.add(root, &path, *gap));
        }
        Ok(gaps)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn add(&mut self, project: &Path, path: &Path, gap: Gap) {
        if gap != Gap::Regenerable {
            self.0.push((path.strip_prefix(project).unwrap_or(path).to_string_lossy().into_owned(), gap));
        }
    }
}

/// "a.iso (it cannot be read) and 2 more".
impl fmt::Display for Gaps {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = self.0.iter().take(MOST_NAMED).map(|(path, gap)| format!("{path} ({gap})"));
        let more = (self.0.len() > MOST_NAMED).then(|| format!("{} more", self.0.len() - MOST_NAMED));
        f.write_str(&text::listed(named.chain(more)))
    }
}
