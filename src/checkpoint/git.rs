//! What checkpoints ask of git: whether it has some content, and which commits nothing leads to.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;
use std::time::Instant;

use anyhow::{Context, Result};
use sha1::{Digest, Sha1};
use sha2::Sha256;

use super::git_layout::GitPath;
use super::node::{Change, Node};
use super::store::Store;
use crate::model::{Ref, Tip, text};
use crate::workspace::Git;

/// Where content is looked for, the likeliest first, before the branches.
const USUAL_REVISIONS: [&str; 7] =
    ["HEAD", "HEAD@{1}", "stash", "stash^2", "stash^3", "ORIG_HEAD", "stash@{1}"];
const MOST_BRANCHES: &str = "--count=20";

/// The ids that git may know some content by.
pub struct BlobIds(Vec<String>);

impl BlobIds {
    /// As it is, with git's line endings, and as a Git LFS pointer; each in both of git's hashes.
    pub fn of(content: &[u8]) -> Self {
        let (digest, size) = (text::sha256(content), content.len());
        let pointer =
            format!("version https://git-lfs.github.com/spec/v1\noid sha256:{digest}\nsize {size}\n");
        let unix = str::from_utf8(content)
            .ok()
            .filter(|text| text.contains("\r\n"))
            .map(|text| text.replace("\r\n", "\n"));
        let forms = [content, pointer.as_bytes()].into_iter().chain(unix.as_ref().map(String::as_bytes));
        let ids = |form: &[u8]| {
            let header = format!("blob {}\0", form.len());
            let (short, long) = (Sha1::new_with_prefix(&header), Sha256::new_with_prefix(&header));
            [
                format!("{:x}", short.chain_update(form).finalize()),
                format!("{:x}", long.chain_update(form).finalize()),
            ]
        };
        Self(forms.flat_map(ids).collect())
    }

    pub fn is_among(&self, ids: &HashSet<String>) -> bool {
        self.0.iter().any(|id| ids.contains(id))
    }
}

/// Those of the blobs that git has, whether or not anything leads to them.
pub fn known(git: &Git, blobs: &[&BlobIds]) -> HashSet<String> {
    let asked: String = blobs.iter().flat_map(|blob| &blob.0).map(|id| format!("{id}\n")).collect();
    let answers = git.input(asked).text(&["cat-file", "--batch-check=%(objectname)"]).unwrap_or_default();
    answers.lines().filter(|answer| !answer.contains(' ')).map(str::to_owned).collect()
}

/// Those of the blobs that are in the index, a commit or a stash.
pub fn saved(git: &Git, blobs: &[&BlobIds]) -> HashSet<String> {
    let (mut unplaced, mut saved) = (known(git, blobs), HashSet::new());
    // Returns whether all have been found.
    let mut search = |listing: &[&str]| {
        let ids = if unplaced.is_empty() { String::new() } else { git.text(listing).unwrap_or_default() };
        saved.extend(ids.split_ascii_whitespace().filter_map(|id| unplaced.take(id)));
        unplaced.is_empty()
    };
    if !search(&["ls-files", "--stage"])
        && !USUAL_REVISIONS.iter().any(|revision| search(&["ls-tree", "-r", revision]))
    {
        let listing =
            ["for-each-ref", MOST_BRANCHES, "--sort=-committerdate", "--format=%(objectname)", "refs/heads"];
        let _ =
            git.text(&listing).unwrap_or_default().lines().any(|branch| search(&["ls-tree", "-r", branch]));
    }
    saved
}

/// A pack of what no remote has, if that is within `limit`.
pub fn pack_unpushed(repository: &Path, deadline: Instant, limit: u64) -> Option<Vec<u8>> {
    let git = Git::new(repository, deadline);
    let unpushed = |option| {
        ["rev-list", option, "--objects", "--all", "--reflog", "--indexed-objects", "--not", "--remotes"]
    };
    let size: u64 = git.text(&unpushed("--disk-usage")).ok()?.parse().ok()?;
    let objects = git.run(&unpushed("--no-object-names")).ok().filter(|_| (1..=limit).contains(&size))?;
    git.input(objects).run(&["pack-objects", "--quiet", "--stdout"]).ok()
}

/// What an index has staged, from each path to its lines of `git ls-files --stage`.
pub fn staged(store: &Store, git: &Git, index: Option<Node>) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let Some(content) = index.and_then(|index| index.kept_file()) else { return Ok(BTreeMap::new()) };
    let mut copy = tempfile::NamedTempFile::new_in(&store.paths.state)?;
    store.copy(content, &mut copy)?;
    staged_in(&git.index(copy.path()))
}

pub fn staged_in(git: &Git) -> Result<BTreeMap<Vec<u8>, Vec<u8>>> {
    let mut staged: BTreeMap<_, Vec<u8>> = BTreeMap::new();
    for line in git.run(&["ls-files", "--stage", "-z"])?.split_inclusive(|&byte| byte == 0) {
        let path = line.splitn(2, |&byte| byte == b'\t').nth(1).unwrap_or_default();
        staged.entry(path.to_vec()).or_default().extend(line);
    }
    Ok(staged)
}

/// The branches and stashes that `changes` removed or moved, each as it was, and with where it is now.
pub fn former_tips(store: &Store, changes: &[Change]) -> Result<Vec<(Tip, Option<String>)>> {
    let text = |node: Option<Node>| {
        let bytes = node.and_then(|node| node.kept_file()).map(|content| store.read(content)).transpose()?;
        anyhow::Ok(String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned())
    };
    let (mut tips, (first, last)) = (Vec::new(), span(changes));
    for change in changes.iter().filter(|change| !change.is_of_folder()) {
        let Some(path) = GitPath::of(&change.path) else { continue };
        let tip = |commit: &str, of| Tip { repository: path.repository(), commit: commit.to_owned(), of };
        let inside = path.inside.to_string_lossy();
        let branches: Vec<String> = match &*inside {
            "logs/refs/stash" => {
                let (before, after) = (text(change.before)?, text(change.after)?);
                let dropped = before
                    .lines()
                    .rev()
                    .filter_map(stash)
                    .filter(|(commit, _)| !after.contains(&format!(" {commit} ")));
                tips.extend(dropped.map(|(commit, message)| (tip(commit, Ref::Stash(message.into())), None)));
                continue;
            }
            "packed-refs" => {
                let (before, after) = (text(change.before)?, text(change.after)?);
                let kept: HashSet<&str> = after.lines().collect();
                let gone = before.lines().filter(|line| !kept.contains(line));
                gone.filter_map(|line| Some(line.split_once(" refs/heads/")?.1.to_owned())).collect()
            }
            inside => inside.strip_prefix("refs/heads/").map(str::to_owned).into_iter().collect(),
        };
        for name in branches {
            // A branch is its own file, or failing that a line of `packed-refs`.
            let commit_before = |seq| {
                let loose = text(store.node_before(&path.folder.join("refs/heads").join(&name), seq)?)?;
                let packed = text(store.node_before(&path.folder.join("packed-refs"), seq)?)?;
                let mut packed =
                    packed.lines().filter_map(|line| line.strip_suffix(&format!(" refs/heads/{name}")));
                anyhow::Ok(loose.lines().next().or(packed.next()).map(str::to_owned))
            };
            let (was, is) = (commit_before(first)?, commit_before(last + 1)?);
            let moved =
                was.filter(|was| Some(was) != is.as_ref()).map(|was| (tip(&was, Ref::Branch(name)), is));
            tips.extend(moved.filter(|moved| !tips.contains(moved)));
        }
    }
    Ok(tips)
}

/// The seqs of the first change and the last.
pub fn span<'c>(changes: impl IntoIterator<Item = &'c Change>) -> (i64, i64) {
    changes
        .into_iter()
        .fold((i64::MAX, 0), |(first, last), change| (first.min(change.seq), last.max(change.last_seq)))
}

/// The commit and the message in a line of the stash's log.
fn stash(line: &str) -> Option<(&str, &str)> {
    Some((line.split(' ').nth(1)?, line.split_once('\t')?.1))
}

/// Whether no ref, or for a stash no entry of the stash list, leads to the commit.
pub fn is_stranded(Tip { repository, commit, of }: &Tip, deadline: Instant) -> bool {
    let git = Git::new(repository, deadline);
    match of {
        Ref::Stash(_) => !git
            .text(&["rev-list", "--walk-reflogs", "refs/stash", "--"])
            .is_ok_and(|stashes| stashes.contains(commit)),
        Ref::Branch(_) => {
            let contains = format!("--contains={commit}");
            let leading = git.text(&[
                "for-each-ref",
                "--count=1",
                &contains,
                "refs/heads",
                "refs/remotes",
                "refs/tags",
            ]);
            leading.map_or(true, |refs| refs.is_empty())
        }
    }
}

/// Leads to the commit again, and says by what. A branch that is still there is not moved: the commit
/// then gets one whose name ends in `suffix`.
pub fn revive(Tip { repository, commit, of }: &Tip, suffix: &str, deadline: Instant) -> Result<Ref> {
    let git = Git::new(repository, deadline);
    git.run(&["cat-file", "-e", "--end-of-options", commit])
        .with_context(|| format!("{} no longer has commit {commit}", repository.display()))?;
    Ok(match of {
        Ref::Stash(message) => git.run(&["stash", "store", "-m", message, commit]).map(|_| of.clone())?,
        Ref::Branch(name) => {
            let create = |name: String| git.run(&["branch", "--", &name, commit]).map(|_| Ref::Branch(name));
            create(name.clone()).or_else(|_| create(format!("{name}-{suffix}")))?
        }
    })
}
