//! Credentials on their way into a repository: written to a file that git would take, committed, or pushed.
//!
//! What counts is a value from the project's env files, and outside tests also a token that its shape gives
//! away. One that was in the same file before is no news. Where git or the disk cannot tell, nothing is held.

use std::path::{Path, PathBuf};

use super::change::{Change, GitChange};
use super::copies::{Copies, Version, is_excluded};
use super::places::Zone;
use super::secret_files::holds_secrets;
use super::simulation::Simulation;
use super::taint::Taint;
use super::targets::{self, Resolve, Target};
use crate::effects::harm::{Exposure, Harm, SecretSource};
use crate::effects::names;
use crate::effects::operation::Secret;
use crate::effects::operation::git::{HEAD, Reach};
use crate::shell::{is_known, matches};
use crate::workspace::{Entry, FileKind, Status, Step};

/// How much of a commit, or of the commits that are pushed, is searched.
const MOST_FILES: usize = 2000;
const MOST_BYTES: usize = 8 << 20;
const UNPUSHED: &str = "-c core.bigFileThreshold=1m -c core.quotePath=false log --max-count=100 --format= --patch \
    --unified=0 --no-prefix --no-color --no-ext-diff --no-textconv --ignore-submodules --ignore-missing";
/// What is said to leak from an env file in which no one value stands out.
const ENV_FILE: &str = "the settings";

/// The name of the first credential in `text`, if that is for the file at `path`, which `before` did not have.
pub fn new_in(
    sim: &Simulation,
    path: &Path,
    text: &str,
    before: impl FnOnce() -> Option<String>,
) -> Option<String> {
    let found = sim.places.secrets().find_real(text, !names::is_for_tests(sim.places.relative(path)));
    let before = (!found.is_empty()).then(before)?.unwrap_or_default();
    found.into_iter().find(|found| !before.contains(&text[found.range.clone()])).map(|found| found.name)
}

/// `text` is put in the files that `word` names.
pub fn insert(sim: &mut Simulation, word: &str, text: &str) {
    if !sim.places.secrets().find_real(text, true).is_empty() {
        write(sim, word, |sim, path| new_in(sim, path, text, || sim.disk.text(path)));
    }
}

/// The same for a secret that has been read or printed.
pub fn copy(sim: &mut Simulation, word: &str, taint: &Taint) {
    let Some(Harm::ShowSecret(source)) = taint.secret.as_ref().map(|read| &read.finding.harm) else { return };
    match source {
        SecretSource::File(file) => insert(sim, word, &sim.disk.whole_text(file).unwrap_or_default()),
        SecretSource::Named(Secret::Credential { name, .. }) => write(sim, word, |_, _| Some(name.clone())),
        SecretSource::Named(Secret::Variable(name)) if sim.places.secrets().has_real(name) => {
            write(sim, word, |_, _| Some(format!("the value of {name}")))
        }
        _ => {}
    }
}

/// Reports the first file that git would take, and that gets a credential. `leak` names that.
fn write(sim: &mut Simulation, word: &str, leak: impl Fn(&Simulation, &Path) -> Option<String>) {
    for path in targets::of(sim, word, Resolve::FollowLinks).into_iter().filter_map(Target::into_local) {
        if sim.places.zone(&path) == Zone::Project
            && !names::is_secret(&path)
            && let Some(name) = leak(sim, &path)
            && sim.disk.repository(&path).is_some_and(|root| sim.disk.ignores(&root, &path) == Ok(false))
        {
            return sim.found(Harm::Leak { name, path, how: Exposure::Write });
        }
    }
}

/// For a commit that the overlay has just recorded.
pub fn commit(sim: &mut Simulation, root: &Path) {
    let mut budget = MOST_BYTES;
    let leak = |version: Version| {
        let Version { path, status, only_staged } = version;
        let text = match only_staged {
            _ if budget == 0 || sim.state.overlay.is_written(path) => return None,
            true => sim.disk.text_at(path, "")?,
            false => sim.disk.whole_text(path)?,
        };
        budget = budget.saturating_sub(text.len());
        let is_new = !matches!(status, Some(Status::Changed { added: false, .. }));
        let by_name =
            || (is_new && is_private_env_file(path) && holds_secrets(sim, path)).then(|| ENV_FILE.into());
        let name = new_in(sim, path, &text, || sim.disk.text_at(path, HEAD)).or_else(by_name)?;
        // A folder that git lists as untracked may have ignored files in it.
        let is_ignored = || status == Some(Status::Untracked) && sim.disk.ignores(root, path) != Ok(false);
        let status = if is_ignored() { Some(Status::Ignored) } else { status };
        let is_committed = Copies::of(sim.view(), Version { status, ..version }).has_commit();
        is_committed.then(|| Harm::Leak { name, path: path.to_owned(), how: Exposure::Commit })
    };
    let files = uncommitted(sim, root);
    let harm = files.iter().flat_map(|(path, status)| Version::all(path, Some(*status))).find_map(leak);
    harm.into_iter().for_each(|harm| sim.found(harm));
}

/// Other env files, such as `.env.test`, are often meant to be shared.
fn is_private_env_file(path: &Path) -> bool {
    names::of(path) == ".env" || matches(".env*.local", names::of(path))
}

/// The files that the line may have staged, or that were staged before it.
fn uncommitted(sim: &Simulation, root: &Path) -> Vec<(PathBuf, Status)> {
    let stages = |least: Reach| {
        let is_stage = |change: &Change| matches!(change, Change::Git { change: GitChange::Stage(reach), .. } if *reach >= least);
        sim.view().changes().any(|(change, _)| is_stage(change))
    };
    let takes_untracked = stages(Reach::Untracked);
    let rules = sim.view().contents(&sim.location, &root.join(".gitignore").to_string_lossy());
    let newly_ignored: Vec<String> =
        rules.iter().flat_map(|rules| rules.text.lines()).map(str::to_owned).collect();
    let (takes_ignored, mut files) = (stages(Reach::Ignored), Vec::new());
    for Entry { path, status } in sim.disk.status(root, &[root], takes_untracked).unwrap_or_default() {
        let mut visit = |path: &Path, kind, _| match kind {
            _ if files.len() >= MOST_FILES => Step::Stop,
            _ if status == Status::Untracked && is_excluded(root, path, &newly_ignored) => Step::Skip,
            FileKind::Folder if !path.ends_with(".git") && !sim.disk.is_regenerable(path) => Step::Enter,
            kind => {
                files.extend((kind == FileKind::File).then(|| (path.to_owned(), status)));
                Step::Skip
            }
        };
        if (status != Status::Ignored || takes_ignored)
            && let Some(Step::Enter) = sim.disk.kind(&path).map(|kind| visit(&path, kind, 0))
        {
            sim.disk.walk(&path, visit);
        }
    }
    files
}

/// Searches the commits that no remote has. A secret that a later commit removes is pushed all the same.
pub fn push(sim: &mut Simulation, root: &Path, remote: &str, branches: Option<&[String]>) {
    // A branch that is not there yet is one that the line has started from the current commit.
    let tip = |name: &String| match is_known(name) && sim.disk.may_have_branch(root, name) {
        true => format!("refs/heads/{name}"),
        false => HEAD.to_owned(),
    };
    let tips: Vec<String> =
        branches.map_or_else(|| vec!["--branches".into()], |all| all.iter().map(tip).collect());
    let tips = tips.iter().map(String::as_str);
    let args: Vec<&str> =
        UNPUSHED.split_whitespace().chain(tips).chain(["--not", "--remotes", "--"]).collect();
    let patches = sim.disk.git_start(root, &args, MOST_BYTES).unwrap_or_default();
    let leak = |patch: &str| {
        let (header, hunks) = patch.split_once("\n@@")?;
        let path = root.join(header.rsplit_once("\n+++ ")?.1.trim_end());
        let lines = |sign| hunks.lines().filter_map(move |line| line.strip_prefix(sign));
        let text = |sign| lines(sign).flat_map(|line| [line, "\n"]).collect::<String>();
        let is_env_file =
            || header.contains("\nnew file") && is_private_env_file(&path) && holds_secrets(sim, &path);
        let name = new_in(sim, &path, &text('+'), || Some(text('-')));
        let name = name.or_else(|| is_env_file().then(|| ENV_FILE.into()))?;
        Some(Harm::Leak { name, path, how: Exposure::Push(remote.to_owned()) })
    };
    let harm = patches.split("\ndiff --git ").find_map(leak);
    harm.into_iter().for_each(|harm| sim.found(harm));
}
