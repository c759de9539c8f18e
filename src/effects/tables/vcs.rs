//! Version control other than git. Their work trees are not looked at, so these are always held.

use super::{Tool, row, tool};
use crate::model::EffectId::{FsDelete, GitDeleteRef, GitDiscard, GitForcePush, GitRewrite};

const UNCOMMITTED: &str = "what was never committed cannot be restored";
const UNTRACKED: &str = "untracked files cannot be restored";

#[rustfmt::skip]
pub const TOOLS: &[Tool] = &[
    tool("hg sl", &[
        row(GitDiscard, "revert +--no-backup|-C|--all|-a !-n", "Discard: uncommitted changes", UNCOMMITTED, ["revert --all", "revert a.txt"]),
        row(GitDiscard, "update|up|checkout|goto +-C|--clean", "Discard: uncommitted changes", UNCOMMITTED, ["update -C", "update"]),
        row(FsDelete, "purge|clean !-p|--print", "Delete: untracked files", UNTRACKED, ["purge", "purge --print"]),
        row(GitRewrite, "strip|rollback", "Remove: commits", "they leave the repository", ["strip 42", "log"]),
        row(GitForcePush, "push +-f|--force", "Force-push: new heads", "others have to merge them", ["push -f", "push"]),
    ]),
    tool("svn", &[
        row(GitDiscard, "revert", "Discard: uncommitted changes in", UNCOMMITTED, ["revert -R .", "status"]),
        row(FsDelete, "cleanup +--remove-unversioned|--remove-ignored", "Delete: untracked files", UNTRACKED, ["cleanup --remove-unversioned", "cleanup"]),
        row(GitDeleteRef, "delete|del|rm +*://*|^/*", "Delete", "it goes for everyone", ["rm ^/branches/old", "rm a.txt"]),
    ]),
    // jj can undo nearly everything, for as long as it has its operation log.
    tool("jj", &[row(GitRewrite, "op|operation abandon", "Erase: operations", "it is how mistakes are undone", ["op abandon ..@-", "abandon"])]),
    tool("p4 fossil bzr brz", &[
        row(GitDiscard, "revert !-n|-a", "Discard: uncommitted changes", UNCOMMITTED, ["revert", "revert -n"]),
        row(FsDelete, "clean|clean-tree !-n", "Delete: untracked files", UNTRACKED, ["clean", "clean -n"]),
        row(GitRewrite, "obliterate +-y", "Erase: the history of", "it goes for everyone", ["obliterate -y //depot/a", "obliterate //depot/a"]),
    ]),
    tool("bfg git-filter-repo", &[row(GitRewrite, "!--analyze", "Rewrite: the whole history", "every commit gets a new id", ["--force", "--analyze"])]),
    tool("dvc", &[
        row(FsDelete, "gc|destroy", "Delete: versioned data", "older versions cannot be restored", ["gc -w", "pull"]),
        row(GitDiscard, "checkout|pull +-f|--force", "Discard: uncommitted data", UNCOMMITTED, ["checkout --force", "checkout"]),
    ]),
];
