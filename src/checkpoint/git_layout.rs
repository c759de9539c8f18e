//! What a path inside a `.git` folder is for. git's files are kept like any others, but they are not
//! all restored, or shown, like any others.

use std::path::{Path, PathBuf};

/// What git has at the top of a git folder. It is how the name of a submodule, which may have slashes
/// in it, is seen to end.
const AT_TOP: &str = "HEAD ORIG_HEAD FETCH_HEAD COMMIT_EDITMSG index config description packed-refs shallow \
    branches hooks info lfs logs modules objects refs reftable rebase-apply rebase-merge sequencer worktrees";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Objects, and what mirrors a remote. An undo only fills gaps there.
    Cache,
    Index,
    /// `HEAD`, refs, their logs, and a merge or rebase under way. They come back together or not at all.
    State,
    /// Config and hooks, which people write, so they are files like any others.
    Settings,
}

#[derive(Debug)]
pub struct GitPath<'a> {
    /// The `.git` folder that it is in.
    pub top: &'a Path,
    /// The git folder that it belongs to: `top`, or a worktree's or submodule's own inside that.
    pub folder: &'a Path,
    /// From `folder`. Empty for the folder itself.
    pub inside: &'a Path,
}

impl<'a> GitPath<'a> {
    /// `None` outside git's folders, and for `.git` itself, which may be a mere file.
    pub fn of(path: &'a Path) -> Option<Self> {
        let top =
            path.ancestors().skip(1).find(|above| above.file_name().is_some_and(|name| name == ".git"))?;
        let mut inside = path.strip_prefix(top).ok()?;
        loop {
            let mut names = inside.iter();
            match names.next().and_then(|first| first.to_str()) {
                Some("worktrees" | "modules") if names.next().is_some() => {}
                _ => break,
            }
            while inside.starts_with("modules")
                && names.as_path().iter().nth(1).is_some()
                && !is_at_top(names.as_path())
            {
                names.next();
            }
            inside = names.as_path();
        }
        Some(Self { top, folder: path.ancestors().nth(inside.iter().count())?, inside })
    }

    pub fn role(&self) -> Role {
        let is_under = |names: &[&str]| names.iter().any(|name| self.inside.starts_with(name));
        if is_under(&[
            "objects",
            "lfs",
            "rr-cache",
            "refs/remotes",
            "logs/refs/remotes",
            "FETCH_HEAD",
            "COMMIT_EDITMSG",
        ]) || self.inside.to_string_lossy().starts_with("sharedindex.")
        {
            Role::Cache
        } else if self.inside == Path::new("index") {
            Role::Index
        } else if is_under(&["config", "config.worktree", "description", "hooks", "info"]) {
            Role::Settings
        } else {
            Role::State
        }
    }

    /// Whether a change to it says anything to a person.
    pub fn is_worth_showing(&self) -> bool {
        let shown = ["HEAD", "refs", "packed-refs", "reftable", "logs/refs/stash"];
        match self.role() {
            Role::Cache => false,
            Role::Index | Role::Settings => true,
            Role::State => shown.iter().any(|name| self.inside.starts_with(name)),
        }
    }

    /// One of the 256 folders of loose objects. git never changes a file in them.
    pub fn holds_loose_objects(&self) -> bool {
        self.inside.parent() == Some(Path::new("objects"))
            && self.inside.as_os_str().len() == "objects/ab".len()
    }

    pub fn is_pack(&self) -> bool {
        self.inside.starts_with("objects/pack") && self.inside.extension().is_some_and(|end| end == "pack")
    }

    /// A lock or a half-written object. Brought back, it would only be in git's way.
    pub fn is_transient(&self) -> bool {
        let name = self.inside.file_name().unwrap_or_default().to_string_lossy();
        name.ends_with(".lock")
            || name == "gc.pid"
            || (self.inside.starts_with("objects") && name.contains("tmp"))
    }

    /// Where to run git on it: the work tree if that is plain to see, or else the git folder.
    pub fn repository(&self) -> PathBuf {
        self.top.parent().filter(|_| self.folder == self.top).unwrap_or(self.folder).to_owned()
    }
}

fn is_at_top(inside: &Path) -> bool {
    AT_TOP.split_ascii_whitespace().any(|name| inside.starts_with(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_belongs_to_the_innermost_git_folder() {
        for (path, folder, role) in [
            ("/p/.git/index", "/p/.git", Role::Index),
            ("/p/.git/refs/heads/modules/index", "/p/.git", Role::State),
            ("/p/.git/worktrees/fix/index", "/p/.git/worktrees/fix", Role::Index),
            ("/p/.git/worktrees/fix", "/p/.git/worktrees/fix", Role::State),
            ("/p/.git/modules/vendor/lib/objects/ab/cd", "/p/.git/modules/vendor/lib", Role::Cache),
            ("/p/.git/modules/a/modules/b/hooks/pre-push", "/p/.git/modules/a/modules/b", Role::Settings),
            ("/p/inner/.git/MERGE_HEAD", "/p/inner/.git", Role::State),
        ] {
            let found = GitPath::of(Path::new(path)).unwrap();
            assert_eq!((found.folder, found.role()), (Path::new(folder), role), "{path}");
        }
        assert!(
            GitPath::of(Path::new("/p/.git")).is_none() && GitPath::of(Path::new("/p/a.git/HEAD")).is_none()
        );
    }
}
