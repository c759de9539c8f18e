//! Turns a word into the paths that it stands for.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::disposable::holds_nothing;
use super::find;
use super::places::Zone;
use super::simulation::Simulation;
use crate::effects::names;
use crate::effects::operation::Listing;
use crate::effects::operation::find::Find;
use crate::shell::{
    Command, Location, Reach, Remote, Source, UNKNOWN, file_name, is_gap, is_known, is_open_gap, is_pattern,
    matches,
};

#[derive(Debug, Clone)]
pub enum Target {
    Local {
        path: PathBuf,
        /// The command names this very file, and does not sweep it up.
        named: bool,
    },
    Remote(Rc<Remote>, PathBuf),
    /// What only running the line would tell.
    Unknown {
        word: String,
        /// The local folder that it is in, if that much is known.
        within: Option<PathBuf>,
    },
}

impl Target {
    pub fn swept(path: PathBuf) -> Self {
        Self::Local { path, named: false }
    }

    pub fn into_local(self) -> Option<PathBuf> {
        if let Self::Local { path, .. } = self { Some(path) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Resolve {
    /// Patterns are expanded only if they are aimed at secrets, and no process starts.
    ForRead,
    /// For a write, which goes through a symlink.
    FollowLinks,
    /// For a delete or a move, which acts on a symlink itself.
    NoFollow,
}

/// All that `word` may stand for.
pub fn of(sim: &Simulation, word: &str, resolve: Resolve) -> Vec<Target> {
    at(sim, &sim.location, word, resolve)
}

/// Whether `word` stands for all of its targets, and not for one or some of them.
pub fn is_exact(sim: &Simulation, word: &str) -> bool {
    let path = sim.location.join(word);
    sim.location.remote.is_none() && !path.contains(is_open_gap) && !path.contains('\n')
}

/// The one local path that `word` stands for, if there is just one.
pub fn local(sim: &Simulation, word: &str) -> Option<PathBuf> {
    local_at(sim, &sim.location, word)
}

pub fn local_at(sim: &Simulation, location: &Location, word: &str) -> Option<PathBuf> {
    let [target] = at(sim, location, word, Resolve::ForRead).try_into().ok()?;
    Target::into_local(target)
}

fn at(sim: &Simulation, location: &Location, word: &str, resolve: Resolve) -> Vec<Target> {
    // Branches multiply what a word may mean, in each round of each loop.
    if !is_known(word) && sim.disk.is_late() {
        return vec![Target::Unknown { word: word.to_owned(), within: None }];
    }
    let mut targets = Vec::new();
    // Several lines are what `$(a && echo b || echo c)` is read as, and any of them may be meant.
    for word in sim.symbols.values(word).iter().flat_map(|word| word.lines()).filter(|word| !word.is_empty())
    {
        let listed = match sim.symbols.whole(word) {
            Some(Source::Output(command)) if resolve != Resolve::ForRead => printed(sim, command),
            _ => None,
        };
        targets.extend(listed.unwrap_or_else(|| {
            let paths = sim.symbols.values(&location.join(word));
            paths.iter().flat_map(|path| locate(sim, location.remote.as_ref(), path, resolve)).collect()
        }));
    }
    targets
}

fn locate(sim: &Simulation, remote: Option<&Rc<Remote>>, path: &str, resolve: Resolve) -> Vec<Target> {
    let view = sim.view();
    if let Some(remote) = remote {
        return locate_remote(sim, remote, path, resolve);
    }
    if let Some((before, _)) = path.split_once(is_open_gap) {
        let folder = before.rsplit_once('/').map(|(folder, _)| folder).filter(|_| !path.contains("/.."));
        let within = folder.map(|folder| view.resolve(format!("{folder}/"), true));
        return vec![Target::Unknown { word: path.to_owned(), within }];
    }
    let follow = resolve != Resolve::NoFollow || path.ends_with('/') || path.ends_with("/.");
    let named = names::is_specific(file_name(path));
    let local = |path: &Path| Target::Local { path: view.resolve(path, follow), named };
    // A date or a random number makes a new name when writing, but may be an old one when deleting.
    let may_be_old = resolve == Resolve::NoFollow && sim.places.zone(Path::new(path)) != Zone::Scratch;
    let pattern = if may_be_old { path.replace(is_gap, "*") } else { path.to_owned() };
    let is_hidden = || sim.places.relative(Path::new(path)).to_string_lossy().starts_with('.');
    let is_wanted = || resolve != Resolve::ForRead || names::may_match_secret(file_name(path)) || is_hidden();
    if !is_pattern(&pattern) || !is_wanted() {
        return vec![local(Path::new(path))];
    }
    match view.glob(&pattern) {
        Some(paths) if paths.is_empty() => vec![local(Path::new(path))],
        Some(paths) => paths.iter().map(|path| local(path)).collect(),
        None => {
            let fixed: PathBuf = path.split_inclusive('/').take_while(|name| !is_pattern(name)).collect();
            vec![Target::Unknown { word: path.to_owned(), within: Some(view.resolve(&fixed, true)) }]
        }
    }
}

/// A path in a container leads back here through a bind mount.
fn locate_remote(sim: &Simulation, remote: &Rc<Remote>, path: &str, resolve: Resolve) -> Vec<Target> {
    let mounts = remote.mounts.iter().filter(|(inner, _)| Path::new(path).starts_with(inner));
    match mounts.max_by_key(|(inner, _)| inner.len()) {
        Some((inner, outer)) if outer.starts_with('/') || !is_known(outer) => {
            locate(sim, None, &path.replacen(inner, outer, 1), resolve)
        }
        Some((_, volume)) => {
            let volume =
                Remote { name: format!("volume {volume}"), reach: Reach::Container, mounts: Vec::new() };
            vec![Target::Remote(Rc::new(volume), path.into())]
        }
        None if remote.reach == Reach::Throwaway && (is_known(path) || remote.mounts.is_empty()) => {
            Vec::new()
        }
        None => vec![Target::Remote(Rc::clone(remote), path.into())],
    }
}

/// The paths that `last` prints, or more, if it lists files or filters such a list.
fn printed(sim: &Simulation, last: &Command) -> Option<Vec<Target>> {
    let mut filters = Vec::new();
    for command in sim.symbols.pipeline(last) {
        let (location, listing) = sim.state.listings.get(&command.id)?;
        let mut targets = match listing {
            Listing::Subset(pattern) => {
                filters.push(pattern);
                continue;
            }
            Listing::Find(find) => found(sim, location, find),
            Listing::Words(words) => {
                words.iter().flat_map(|word| at(sim, location, word, Resolve::NoFollow)).collect()
            }
            Listing::Git(args) => {
                let folder = local_at(sim, location, ".")?;
                let listed =
                    sim.disk.git(&folder, &args.iter().map(String::as_str).collect::<Vec<_>>()).ok()?;
                let paths =
                    listed.split_terminator('\0').map(|name| sim.view().resolve(folder.join(name), false));
                paths.map(Target::swept).collect()
            }
        };
        let passes = |path: &Path| filters.iter().all(|pattern| matches(pattern, &path.to_string_lossy()));
        targets.retain(|target| !matches!(target, Target::Local { path, .. } if !passes(path)));
        return Some(targets);
    }
    None
}

/// What `find` finds, or more.
pub fn found(sim: &Simulation, location: &Location, find: &Find) -> Vec<Target> {
    if find.takes_only_litter() {
        return Vec::new();
    }
    let empties_roots = find.takes_all() && find.has("-delete");
    let matched = |path: PathBuf| {
        let named =
            find.values("-name").any(|name| names::is_specific(name) && matches(name, names::of(&path)));
        Target::Local { path, named }
    };
    let mut targets = Vec::new();
    for root in &find.roots {
        for target in at(sim, location, root, Resolve::FollowLinks) {
            match target {
                Target::Local { path, .. } if empties_roots || holds_nothing(sim, &path) => {
                    targets.push(Target::swept(path))
                }
                Target::Local { path, .. } => match find::walk(sim, find, root, &path) {
                    Some(found) => targets.extend(found.into_iter().map(matched)),
                    None => targets.push(Target::Unknown { word: format!("{root}/{UNKNOWN}"), within: None }),
                },
                other => targets.push(other),
            }
        }
    }
    targets
}
