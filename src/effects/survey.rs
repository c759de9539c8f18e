//! What is at hand while one part is judged.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::flow::Carried;
use super::places::Places;
use super::tree::Tree;
use super::wording::masked;
use crate::model::{Effect, EffectId, Part};
use crate::shell::{Command, Known, Reach, Site, is_known};

/// A longer command is approved once or not at all.
const MAX_CANONICAL: usize = 2048;

pub struct Survey<'a> {
    pub tree: &'a Tree,
    pub places: &'a Places<'a>,
    pub past: &'a mut Past,
    pub known: &'a Known,
    pub command: &'a Command,
    /// Where relative paths start. An option such as `git -C` moves it.
    pub site: Site,
    /// The part's position in the call.
    pub index: usize,
    pub part: Part,
    /// What the part's output carries.
    pub output: Carried,
    /// The shell lines that the part starts.
    pub scripts: Vec<String>,
    /// The command with its variables and input, masked once however many effects it has.
    pub spelled_out: OnceCell<Option<String>>,
}

/// What the earlier parts of the call will have done by the time this one runs.
#[derive(Default)]
pub struct Past {
    pub moves: Vec<Move>,
    /// The paths that have been written.
    pub written: HashSet<PathBuf>,
    /// The folders that have been made.
    pub folders: HashSet<PathBuf>,
    /// The work trees that have been added to the project's repository.
    pub worktrees: Vec<PathBuf>,
    /// Files that have been copied, each with where its copy is.
    pub copies: HashMap<PathBuf, PathBuf>,
    /// Files that have been read into a pipe or another file.
    pub reworked: HashSet<PathBuf>,
    /// Uncommitted work that has been put away, in order.
    pub saved: Vec<Saved>,
    pub refs: Refs,
    /// `git add -A` has run.
    pub all_staged: bool,
    /// The command that has put changes in the work tree which cannot be seen there yet.
    pub unsettled: Option<String>,
    /// What the output of each command carries, by its id.
    pub outputs: HashMap<usize, Carried>,
    /// What copied and downloaded files carry.
    pub files: HashMap<PathBuf, Carried>,
}

pub struct Move {
    pub from: PathBuf,
    pub to: PathBuf,
    /// The folder that it is to go into is not there yet.
    pub may_fail: bool,
}

/// What has become of git's branches and stashes.
#[derive(Default)]
pub struct Refs {
    /// Where git ran. The rest says nothing of another folder, which may be another repository.
    pub folder: String,
    /// What has been checked out, as it was named.
    pub checked_out: Option<String>,
    /// The current commit has been given another branch.
    pub is_pinned: bool,
    pub deleted: Vec<String>,
    /// The place in the list of each stash that has gone, at the time that it went.
    pub unstashed: Vec<usize>,
    /// One of those was popped, which leaves it in the list if it conflicts.
    pub has_popped: bool,
    /// The line goes on whether or not that pop worked.
    pub may_have_conflicted: bool,
    /// The stash that has been applied, as it was named, unless something since may have failed.
    pub applied: Option<String>,
}

pub struct Saved {
    pub repository: PathBuf,
    pub extent: Extent,
    pub place: Keeping,
}

/// How much of the uncommitted work has been put away.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extent {
    Some,
    Tracked,
    UntrackedToo,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Keeping {
    Stash,
    /// A hook may refuse a commit, so one counts only for what runs if it succeeds.
    Commit,
    Patch,
}

impl Survey<'_> {
    /// Adds an effect, and returns it for whatever differs from the defaults.
    pub fn report(&mut self, id: EffectId, verb: &str, target: &str, detail: &str) -> &mut Effect {
        self.part.effects.push_mut(self.effect(id, verb, target, detail))
    }

    pub fn report_path(&mut self, id: EffectId, verb: &str, path: &Path, detail: &str) -> &mut Effect {
        self.part.effects.push_mut(self.path_effect(id, verb, path, detail))
    }

    /// An effect on something at the part's site.
    pub fn effect(&self, id: EffectId, verb: &str, target: &str, detail: &str) -> Effect {
        let place = self.site.away.as_ref().map(|away| format!(" on {}", away.name)).unwrap_or_default();
        let shown = self.shorten(target) + &self.known.show(&place);
        let mut effect = self.describe(id, verb, shown, format!("{target}{place}"), detail);
        if is_on_a_service(id) {
            effect.canonical = self
                .whole_command()
                .zip(effect.canonical)
                .map(|(command, target)| format!("{command}: {target}"));
        }
        effect
    }

    /// An effect on a local path.
    pub fn path_effect(&self, id: EffectId, verb: &str, path: &Path, detail: &str) -> Effect {
        let shown = self.known.show(&self.places.show(path));
        self.describe(id, verb, shown, path.to_string_lossy().into_owned(), detail)
    }

    fn describe(&self, id: EffectId, verb: &str, target: String, canonical: String, detail: &str) -> Effect {
        Effect {
            id,
            verb: verb.to_owned(),
            title: format!("{verb} {target}"),
            target,
            detail: self.known.show(detail),
            canonical: is_known(&canonical).then_some(canonical),
            loses: Vec::new(),
            strands: Vec::new(),
            loses_more: !only_changes(id),
        }
    }

    pub fn unreadable(&mut self, why: &str) {
        let effect = self.report(EffectId::ShellUnreadable, "Run", "a command that cannot be read", why);
        effect.canonical = None;
    }

    /// Judges something as seen from another site.
    pub fn at<T>(&mut self, site: Site, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.site, site);
        let found = work(self);
        self.site = outer;
        found
    }

    /// The canonical target of a command for a service. Any argument or variable may be what picks
    /// the account or the rows, so a grant is for all of them together.
    pub fn whole_command(&self) -> Option<String> {
        let fits = |text: &String| is_known(text) && text.len() <= MAX_CANONICAL;
        let spell = || {
            let variables = self.command.environment.iter().map(|(name, value)| format!("{name}={value}"));
            let input = self.command.input.as_deref().map(str::to_owned);
            let words: Vec<_> = variables.chain(self.command.words.iter().cloned()).chain(input).collect();
            Some(masked(&words.join(" "))).filter(fits)
        };
        let words = self.spelled_out.get_or_init(spell).as_ref()?;
        let place = self.site.away.as_ref().map_or(&self.site.folder, |away| &away.name);
        Some(format!("{words} in {}", masked(place))).filter(fits)
    }

    /// Whether the part runs in a container, whose own system and processes are no loss.
    pub fn in_container(&self) -> bool {
        self.site.away.as_ref().is_some_and(|away| away.reach != Reach::Machine)
    }
}

fn is_on_a_service(id: EffectId) -> bool {
    ["db.", "infra.", "volume."].iter().any(|family| id.as_str().starts_with(family))
}

/// Whether an effect of this kind destroys nothing by itself.
fn only_changes(id: EffectId) -> bool {
    use EffectId::*;
    matches!(
        id,
        FsWriteOutside | SecretRead | SecretSend | SecretStore | GuardSettings | GuardTamper | JailWiden
    )
}
