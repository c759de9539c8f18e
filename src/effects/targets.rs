//! Turns an argument into the paths that it stands for.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::names;
use super::places::Zone;
use super::programs::listing;
use super::survey::Survey;
use crate::shell::{Away, Reach, Site, Source, file_name, is_gap, is_known, is_open_gap, is_pattern};

#[derive(Debug, Clone)]
pub enum Target {
    Local {
        path: PathBuf,
        /// The command names this very file, and does not sweep it up.
        named: bool,
    },
    Away(Rc<Away>, PathBuf),
    /// What only running the line would tell.
    Unknown {
        text: String,
        /// The local folder that it is in, if that much is known.
        within: Option<PathBuf>,
    },
}

/// How closely to look at an argument.
#[derive(Clone, Copy, PartialEq)]
pub enum Look {
    /// For a read: patterns are expanded only if they are aimed at secrets, and no process starts.
    Glance,
    /// For a write, which goes through a symlink.
    Through,
    /// For a delete or a move, which acts on a symlink itself.
    At,
}

impl Survey<'_> {
    pub fn targets(&self, word: &str, look: Look) -> Vec<Target> {
        self.targets_at(&self.site, word, look)
    }

    pub fn targets_at(&self, site: &Site, word: &str, look: Look) -> Vec<Target> {
        // Branches multiply what a word may mean, in each round of each loop.
        if !is_known(word) && self.tree.is_late() {
            return vec![Target::Unknown { text: word.to_owned(), within: None }];
        }
        let mut targets = Vec::new();
        // Several lines are what `$(a && echo b || echo c)` is read as, and any of them may be meant.
        for word in self.known.readings(word).iter().flat_map(|word| word.lines()).filter(|w| !w.is_empty()) {
            let listed = match self.known.whole(word) {
                Some(Source::Output(command)) if look != Look::Glance => listing(self, command, look),
                _ => None,
            };
            match listed {
                Some(listed) => targets.extend(listed),
                None => {
                    for path in self.known.readings(&site.join(word)) {
                        targets.extend(self.locate(site.away.as_ref(), &path, look));
                    }
                }
            }
        }
        targets
    }

    /// The one local path that `word` stands for, if there is just one.
    pub fn local(&self, word: &str) -> Option<PathBuf> {
        self.local_at(&self.site, word)
    }

    fn local_at(&self, site: &Site, word: &str) -> Option<PathBuf> {
        match self.targets_at(site, word, Look::Glance).as_slice() {
            [Target::Local { path, .. }] => Some(path.clone()),
            _ => None,
        }
    }

    /// What is in a file by now: as the line wrote it, or else as it is on disk.
    pub fn text_of(&self, site: &Site, word: &str) -> Option<String> {
        let on_disk = || self.tree.text(&self.local_at(site, word)?);
        self.known.file(site, word).map(str::to_owned).or_else(on_disk)
    }

    /// What `input` comes to, if it is a file that is redirected or that `cat` prints. Otherwise itself.
    pub fn text_in(&self, input: &str) -> String {
        let text = match self.known.whole(input) {
            Some(Source::File(site, word)) => self.text_of(site, word),
            Some(Source::Output(cat)) if cat.program() == "cat" => {
                cat.args().iter().map(|word| self.text_of(&cat.site, word)).collect()
            }
            _ => None,
        };
        text.unwrap_or_else(|| input.to_owned())
    }

    fn locate(&self, away: Option<&Rc<Away>>, path: &str, look: Look) -> Vec<Target> {
        if let Some(away) = away {
            return self.locate_away(away, path, look);
        }
        if let Some((before, _)) = path.split_once(is_open_gap) {
            let folder = before.rsplit_once('/').map(|(folder, _)| folder).filter(|_| !path.contains("/.."));
            let within = folder.map(|folder| self.tree.resolve(Path::new(&format!("{folder}/")), true));
            return vec![Target::Unknown { text: path.to_owned(), within }];
        }
        let follow = look != Look::At || path.ends_with('/') || path.ends_with("/.");
        let named = names::is_specific(file_name(path));
        let local = |path: &Path| Target::Local { path: self.tree.resolve(path, follow), named };
        // A date or a random number makes a new name when writing, but may be an old one when deleting.
        let may_be_old = look == Look::At && self.places.zone(Path::new(path)) != Zone::Scratch;
        let pattern = if may_be_old { path.replace(is_gap, "*") } else { path.to_owned() };
        let is_hidden = || self.places.relative(Path::new(path)).to_string_lossy().starts_with('.');
        let worth_expanding = look != Look::Glance || names::may_match_secret(file_name(path)) || is_hidden();
        if !is_pattern(&pattern) || !is_known(&pattern) || !worth_expanding {
            return vec![local(Path::new(path))];
        }
        match self.tree.glob(&pattern) {
            Some(paths) if paths.is_empty() => vec![local(Path::new(path))],
            Some(paths) => paths.iter().map(|path| local(path)).collect(),
            None => {
                let fixed: PathBuf = path.split_inclusive('/').take_while(|name| !is_pattern(name)).collect();
                vec![Target::Unknown { text: path.to_owned(), within: Some(self.tree.resolve(&fixed, true)) }]
            }
        }
    }

    /// A path in a container leads back here through a bind mount.
    fn locate_away(&self, away: &Rc<Away>, path: &str, look: Look) -> Vec<Target> {
        let mounts = away.mounts.iter().filter(|(inner, _)| Path::new(path).starts_with(inner));
        match mounts.max_by_key(|(inner, _)| inner.len()) {
            Some((inner, outer)) if outer.starts_with('/') || !is_known(outer) => {
                self.locate(None, &path.replacen(inner, outer, 1), look)
            }
            Some((_, volume)) => {
                let volume =
                    Away { name: format!("volume {volume}"), reach: Reach::Container, mounts: Vec::new() };
                vec![Target::Away(Rc::new(volume), path.into())]
            }
            None if away.reach == Reach::Throwaway && (is_known(path) || away.mounts.is_empty()) => {
                Vec::new()
            }
            None => vec![Target::Away(Rc::clone(away), path.into())],
        }
    }
}
