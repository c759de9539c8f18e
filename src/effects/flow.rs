//! Follows secrets and downloads through pipes, variables and files.
//!
//! Reading a secret harms nothing until it reaches the agent or leaves the machine, and a download
//! harms nothing until it runs. So each is carried along, and held where it arrives.

use std::path::Path;

use super::names;
use super::survey::Survey;
use super::targets::{Look, Target};
use crate::model::address::{host, is_loopback};
use crate::model::{Effect, EffectId, Secrets};
use crate::shell::{Reach, Site, Source, among, file_name, is_known};

pub const ENVIRONMENT: &str = "environment variables";
const IN_TRANSCRIPT: &str = "its credentials would enter the transcript, and go to the model";

/// What a stretch of output or a file has in it.
#[derive(Clone, Default)]
pub struct Carried {
    pub secret: Option<Secret>,
    /// The URL that it came from.
    pub download: Option<String>,
}

#[derive(Clone)]
pub struct Secret {
    /// The part that read it.
    pub part: usize,
    /// What showing it amounts to.
    pub effect: Effect,
    /// One credential, asked for by name. Passing that to a service is what it is for.
    pub single: bool,
    /// It is from this machine.
    pub local: bool,
}

impl Carried {
    pub fn add(&mut self, other: Self) {
        if other.secret.is_some() && self.secret.as_ref().is_none_or(|secret| secret.single) {
            self.secret = other.secret;
        }
        self.download = self.download.take().or(other.download);
    }
}

impl Survey<'_> {
    /// Reads a file, or all that is in a folder, and returns what that yields.
    pub fn read(&mut self, word: &str) -> Carried {
        for target in self.targets(word, Look::Glance) {
            let Target::Local { path, .. } = target else { continue };
            // A store is often a symlink into a folder of dotfiles, so its spelling counts too.
            let spelled = self.site.join(word);
            let in_home = [&path, Path::new(&spelled)].map(|path| self.places.in_home(path));
            if self.places.is_state(&path) {
                self.report_path(EffectId::GuardTamper, "Read", &path, "holdpoint keeps its tokens there");
            } else if in_home.iter().flatten().any(|path| names::is_store(path) || names::holds_store(path)) {
                self.report_path(EffectId::SecretStore, "Read", &path, "it holds your keys or credentials");
            }
            self.part.reads.push(path);
        }
        self.carried_by_file(word)
    }

    /// Reads a file into the part's output.
    pub fn print(&mut self, word: &str) {
        let carried = self.read(word);
        self.output.add(carried);
    }

    /// Looks at names and sizes, and not at contents.
    pub fn list(&mut self, word: &str) {
        for target in self.targets(word, Look::Glance) {
            let Target::Local { path, .. } = target else { continue };
            if self.places.is_state(&path) {
                self.report_path(EffectId::GuardTamper, "Read", &path, "holdpoint keeps its tokens there");
            }
            self.part.reads.push(path);
        }
    }

    pub fn carried_by_file(&mut self, word: &str) -> Carried {
        if let Some(contents) = self.known.file(&self.site, word) {
            return self.carried(contents);
        }
        let mut carried = Carried::default();
        for target in self.targets(word, Look::Glance) {
            let secret = match &target {
                Target::Local { path, .. } => {
                    carried.add(self.past.files.get(path).cloned().unwrap_or_default());
                    let is_linked = Secrets::is_env_file(file_name(word))
                        && path.is_file()
                        && !names::is_secret(path)
                        && self.tree.resolve(Path::new(&self.site.join(word)), false).is_symlink();
                    (is_linked || self.holds_secrets(path)).then(|| self.secret_at(path))
                }
                Target::Away(_, path) => {
                    let is_store = path.strip_prefix("~").is_ok_and(names::is_store);
                    (is_store || names::is_secret(path)).then(|| self.secret("Read", word, false))
                }
                Target::Unknown { text, .. } => {
                    self.may_name_secret(text).then(|| self.secret("Read", text, false))
                }
            };
            carried.add(Carried { secret, download: None });
        }
        carried
    }

    /// `$DIR/.env`, or what `find -name .env` finds.
    fn may_name_secret(&self, text: &str) -> bool {
        let finds_secret = |source: &&Source| match source {
            Source::Output(find)
                if find.program() == "find" && !find.words.iter().any(|w| among("! -not -prune", w)) =>
            {
                let mut names = find.words.windows(2).filter(|pair| among("-name -iname", &pair[0]));
                names.any(|pair| names::is_secret(Path::new(pair[1].trim_end_matches('*'))))
            }
            _ => false,
        };
        names::is_secret(Path::new(text)) || self.known.sources(text).iter().any(finds_secret)
    }

    /// What the gaps in `text` bring with them.
    pub fn carried(&mut self, text: &str) -> Carried {
        let mut carried = Carried::default();
        for source in if is_known(text) { Vec::new() } else { self.known.sources(text) } {
            carried.add(match source {
                Source::Output(command) => self.past.outputs.get(&command.id).cloned().unwrap_or_default(),
                Source::File(site, path) if self.known.file(site, path).is_none() && is_known(path) => {
                    self.at(site.clone(), |survey| survey.carried_by_file(path))
                }
                Source::Variable(name) if names::is_secret_variable(name) => {
                    Carried { secret: Some(self.secret("Print", &format!("${name}"), true)), download: None }
                }
                _ => continue,
            });
        }
        carried
    }

    pub fn carried_by_input(&mut self) -> Carried {
        self.command.input.as_deref().map(|input| self.carried(input)).unwrap_or_default()
    }

    /// Puts a secret in the part's output.
    pub fn reveal(&mut self, verb: &str, target: &str, single: bool) {
        let secret = Some(self.secret(verb, target, single));
        self.output.add(Carried { secret, download: None });
    }

    fn secret(&self, verb: &str, target: &str, single: bool) -> Secret {
        Secret {
            part: self.index,
            effect: self.effect(EffectId::SecretRead, verb, target, IN_TRANSCRIPT),
            single,
            local: self.site.away.is_none(),
        }
    }

    fn secret_at(&self, path: &Path) -> Secret {
        let effect = self.path_effect(EffectId::SecretRead, "Read", path, IN_TRANSCRIPT);
        Secret { part: self.index, effect, single: false, local: true }
    }

    /// Passes on what the part's output carries. Returns a secret that the agent would see.
    pub fn settle_output(&mut self) -> Option<Secret> {
        let socket =
            self.command.redirects.iter().find_map(|redirect| redirect.path.strip_prefix("/dev/tcp/"));
        if let Some(address) = socket {
            self.send(self.output.clone(), host(address));
            self.send_text(&self.command.words.join(" "), host(address));
        }
        if self.command.shown {
            return self.output.secret.take();
        }
        if self.output.secret.is_some() || self.output.download.is_some() {
            self.past.outputs.insert(self.command.id, self.output.clone());
        }
        None
    }

    /// Sends what a file or a pipe carries to `destination`.
    pub fn send(&mut self, carried: Carried, destination: &str) {
        if let Some(secret) = carried.secret.filter(|secret| !secret.single) {
            self.report_send(&secret.effect.target, destination);
        }
    }

    /// Input that is piped to a command on another machine is sent there.
    pub fn send_input_away(&mut self) {
        let Some(away) = self.site.away.clone().filter(|away| away.reach == Reach::Machine) else { return };
        let mut carried = self.carried_by_input();
        carried.secret.take_if(|secret| !secret.local);
        self.at(Site::default(), |survey| survey.send(carried, host(&away.name)));
    }

    /// Sends text, which may have a credential written out in it, to `destination`.
    pub fn send_text(&mut self, text: &str, destination: &str) {
        if !is_loopback(destination)
            && let Some(found) = self.places.secrets().find(text).first()
        {
            self.report_send(&found.name, destination);
        }
    }

    fn report_send(&mut self, what: &str, destination: &str) {
        if !is_loopback(destination) {
            let target = format!("{what} to {}", self.places.secrets().mask(destination));
            self.report(
                EffectId::SecretSend,
                "Send",
                &target,
                "a credential that has left cannot be called back",
            );
        }
    }

    /// Runs what may be a download as code. Returns whether it is one.
    pub fn execute(&mut self, carried: Carried) -> bool {
        let Some(url) = carried.download else { return false };
        let target = format!("a script from {url}");
        self.report(
            EffectId::NetRunDownload,
            "Run",
            &target,
            "nobody has read it, and it can do all that you can",
        );
        true
    }
}
