//! Follows secrets and downloads through pipes, variables and files.
//!
//! Reading a secret harms nothing until it reaches the agent or leaves the machine, and a download
//! harms nothing until it runs. So each is carried along as a [`Taint`], and held where it arrives.

use std::path::{Path, PathBuf};

use super::secret_files::{holds_secrets, shows_secrets};
use super::simulation::Simulation;
use super::taint::{ReadSecret, Taint};
use super::targets::{self, Resolve, Target};
use super::{leaks, rewrites};
use crate::effects::harm::{Harm, SecretSource};
use crate::effects::names;
use crate::effects::operation::{Data, Filter, Listing, Secret, Sink};
use crate::model::Secrets;
use crate::model::address::{host, is_loopback};
use crate::shell::{Location, Reach, Source, file_name, is_known};
use crate::workspace::FileKind;

pub fn flow(sim: &mut Simulation, from: Vec<Data>, to: Sink) {
    let mut taint = Taint::default();
    for data in from {
        let carried = match &data {
            Data::File(word) => read(sim, word),
            Data::MaybeFile(word) => of_file(sim, word),
            Data::Text(text) => of_text(sim, text),
            Data::Output => sim.report.output.clone(),
            Data::Secret(name) => secret(sim, SecretSource::Named(name.clone())),
            Data::Download(url) => Taint { secret: None, download: Some(url.clone()) },
        };
        if let (Sink::Host(destination), None) = (&to, &carried.secret) {
            send_pasted(sim, &data, destination);
        }
        taint.add(carried);
    }
    match to {
        Sink::Output => sim.report.output.add(taint),
        Sink::File(word) => {
            sim.state.file_taints.extend(targets::local(sim, &word).map(|path| (path, taint)))
        }
        Sink::Insert(word) => leaks::copy(sim, &word, &taint),
        Sink::Host(destination) => send(sim, taint, &destination),
        Sink::Interpreter => drop(execute(sim, taint)),
        Sink::Nowhere => {}
    }
}

/// Reads a file, or all that is in a folder, and returns what that yields.
pub fn read(sim: &mut Simulation, word: &str) -> Taint {
    // A store is often a symlink into a folder of dotfiles, so its spelling counts too.
    let spelled = sim.location.join(word);
    for path in list(sim, word) {
        let in_home = [&path, Path::new(&spelled)].map(|path| sim.places.in_home(path));
        if in_home.iter().flatten().any(|path| names::is_store(path) || names::holds_store(path)) {
            sim.found(Harm::ReadStore(path));
        }
    }
    of_file(sim, word)
}

/// Looks at names and sizes, and not at contents. Returns the paths, other than holdpoint's own.
pub fn list(sim: &mut Simulation, word: &str) -> Vec<PathBuf> {
    let paths = targets::of(sim, word, Resolve::ForRead).into_iter().filter_map(Target::into_local);
    let (state, others): (Vec<_>, Vec<_>) = paths.partition(|path| sim.places.is_state(path));
    sim.report.reads.extend(state.iter().chain(&others).cloned());
    state.into_iter().for_each(|path| sim.found(Harm::ReadState(path)));
    others
}

pub fn of_file(sim: &mut Simulation, word: &str) -> Taint {
    let written = sim.view().contents(&sim.location, word);
    let mut taint = written.map(|written| of_text(sim, &written.text)).unwrap_or_default();
    taint.add(of_file_on_disk(sim, word));
    taint
}

fn of_file_on_disk(sim: &Simulation, word: &str) -> Taint {
    let texts = &sim.state.overlay.texts;
    let is_replaced = !texts.is_empty() && texts.is_replaced(&sim.text_key(word));
    let mut taint = Taint::default();
    for target in targets::of(sim, word, Resolve::ForRead) {
        let source = match target {
            Target::Local { path, .. } => {
                taint.add(sim.state.file_taints.get(&path).cloned().unwrap_or_default());
                let is_linked = || {
                    Secrets::is_env_file(file_name(word))
                        && !names::is_secret(&path)
                        && sim.disk.is_file(&path)
                        && sim.disk.kind(&sim.view().resolve(sim.location.join(word), false))
                            == Some(FileKind::Link)
                };
                (!is_replaced && (is_linked() || holds_secrets(sim, &path)))
                    .then_some(SecretSource::File(path))
            }
            _ if is_replaced => None,
            Target::Remote(_, path) => {
                let is_store = path.strip_prefix("~").is_ok_and(names::is_store);
                (is_store || names::is_secret(&path)).then(|| SecretSource::Word(word.to_owned()))
            }
            Target::Unknown { word, .. } => may_name_secret(sim, &word).then_some(SecretSource::Word(word)),
        };
        taint.add(source.map(|source| secret(sim, source)).unwrap_or_default());
    }
    taint
}

/// `$DIR/.env`, or what `find -name .env` finds.
fn may_name_secret(sim: &Simulation, word: &str) -> bool {
    let finds_secret = |source: &&Source| {
        let Source::Output(command) = source else { return false };
        let Some((_, Listing::Find(find))) = sim.state.listings.get(&command.id) else { return false };
        let mut sought = find.values("-name").chain(find.values("-iname"));
        !find.has("! -not -prune")
            && sought.any(|name| names::is_secret(Path::new(name.trim_end_matches('*'))))
    };
    names::is_secret(Path::new(word)) || sim.symbols.sources(word).iter().any(finds_secret)
}

/// What the gaps in `text` bring with them.
pub fn of_text(sim: &mut Simulation, text: &str) -> Taint {
    let mut taint = Taint::default();
    for source in if is_known(text) { Vec::new() } else { sim.symbols.sources(text) } {
        taint.add(match source {
            Source::Output(command) => sim.state.output_taints.get(&command.id).cloned().unwrap_or_default(),
            Source::File(location, path) if is_known(path) => {
                sim.at(location.clone(), |sim| of_file_on_disk(sim, path))
            }
            Source::Variable(name) if names::is_secret_variable(name) => {
                secret(sim, SecretSource::Named(Secret::Variable(name.clone())))
            }
            _ => continue,
        });
    }
    taint
}

fn secret(sim: &Simulation, source: SecretSource) -> Taint {
    let secret = ReadSecret { part: sim.part, finding: sim.finding(Harm::ShowSecret(source)) };
    Taint { secret: Some(secret), download: None }
}

/// Drops the secret from the output, if the lines that come through have none.
pub fn filter(sim: &mut Simulation, filter: &Filter) {
    let Some(secret) = &sim.report.output.secret else { return };
    let is_dropped =
        if secret.is_environment() { !filter.keeps_environment } else { finds_no_secret(sim, filter) };
    sim.report.output.secret.take_if(|_| is_dropped);
}

fn finds_no_secret(sim: &Simulation, filter: &Filter) -> bool {
    let Some((files, is_found)) = &filter.lines else { return false };
    let is_as_on_disk = |path: &PathBuf| sim.disk.is_file(path) && !sim.state.overlay.is_written(path);
    let paths: Option<Vec<_>> =
        files.iter().map(|word| targets::local(sim, word).filter(is_as_on_disk)).collect();
    let Some(paths) = paths else { return false };
    let finds = |path: &PathBuf| sim.disk.text(path).is_some_and(|text| text.lines().any(is_found));
    paths.iter().any(|path| holds_secrets(sim, path))
        && !paths.iter().any(|path| shows_secrets(sim, path, is_found))
        && (!filter.seeks_secrets || paths.iter().any(finds))
}

/// Input that is piped to a command on another machine is sent there.
pub fn send_input(sim: &mut Simulation) {
    let remote = sim.location.remote.clone().filter(|remote| remote.reach == Reach::Machine);
    let Some((remote, input)) = remote.zip(sim.command.input.as_deref()) else { return };
    let mut taint = of_text(sim, input);
    taint.secret.take_if(|secret| secret.finding.location.remote.is_some());
    sim.at(Location::default(), |sim| send(sim, taint, host(&remote.name)));
}

fn send(sim: &mut Simulation, taint: Taint, destination: &str) {
    if let Some(secret) = taint.secret.filter(|secret| !secret.is_single() && !is_loopback(destination)) {
        sim.found(Harm::SendSecret { secret: Box::new(secret.finding), destination: destination.to_owned() });
    }
}

/// A credential may have been pasted into any file, whatever its name.
fn send_pasted(sim: &mut Simulation, data: &Data, destination: &str) {
    let found = || match data {
        Data::File(word) | Data::MaybeFile(word) => {
            let path = targets::local(sim, word).filter(|path| !sim.state.overlay.is_written(path))?;
            leaks::new_in(sim, &path, &sim.disk.whole_text(&path)?, || None)
        }
        Data::Text(text) if !is_known(text) => {
            leaks::new_in(sim, Path::new(""), &rewrites::predict(sim, text)?, || Some(text.clone()))
        }
        _ => None,
    };
    if let Some(name) = (!is_loopback(destination)).then(found).flatten() {
        sim.found(Harm::SendCredential { name, destination: destination.to_owned() });
    }
}

pub fn send_text(sim: &mut Simulation, text: &str, destination: String) {
    if !is_loopback(&destination)
        && let Some(found) = sim.places.secrets().find(text).first()
    {
        sim.found(Harm::SendCredential { name: found.name.to_string(), destination });
    }
}

/// Runs what may be a download as code. Returns whether it is one.
pub fn execute(sim: &mut Simulation, taint: Taint) -> bool {
    taint.download.map(|url| sim.found(Harm::RunDownload(url))).is_some()
}
