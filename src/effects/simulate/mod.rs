//! Plays operations over the workspace, and finds the harm that they would do.
//!
//! One [`Simulation`] takes the operations of one command. It resolves their words to paths (`targets`),
//! records what they change in the line's one `overlay`, and asks what each change would lose (`loss`,
//! `copies`). Secrets and downloads are followed as taint (`flow`). What it finds are typed harms, with
//! no words for a person in them. Every look at the disk or at git goes through `workspace::Disk`.
//!
//! The rule throughout: **harm counts if it may happen, and an excuse only if it must have.**

mod change;
mod copies;
mod disposable;
mod files;
mod find;
mod flow;
mod git;
mod in_script;
mod leaks;
mod loss;
mod overlay;
mod own_work;
mod places;
mod products;
mod project_files;
mod rewrites;
mod script_files;
mod scripts;
mod secret_files;
mod simulation;
mod taint;
mod targets;
mod task_files;
mod texts;
mod transfer;
mod unpacking;

use std::mem;
use std::path::{Path, PathBuf};

use self::change::Change;
use self::in_script::Sifted;
pub use self::overlay::View;
pub use self::places::Places;
use self::places::Zone;
pub use self::project_files::SimulatedFiles;
pub use self::scripts::Fetched;
pub use self::simulation::{Report, SimulatedState, Simulation};
pub use self::taint::ReadSecret;
use self::targets::{Resolve, Target};
use super::harm::{Finding, Harm, Touch};
use super::names;
use super::operation::{Action, Operation, WriteMode};
use crate::model::Opening;
use crate::platform::without_private;
use crate::shell::{Location, is_known};

/// Simulates one operation. If it runs a script, that is fetched and handed back.
pub fn apply(sim: &mut Simulation, operation: Operation) -> Option<Fetched> {
    match operation {
        Operation::Delete { paths, recursive } => files::delete(sim, &paths, recursive),
        Operation::ClearCache(file) => {
            let file = targets::local(sim, &file);
            sim.record(Change::Delete(file.into_iter().collect()), true);
        }
        Operation::DeleteFound(find) => {
            let targets = targets::found(sim, &sim.location, &find);
            // `-delete` removes a folder only once it is empty, unless everything in it matches too.
            files::delete_targets(sim, targets, find.takes_all(), false);
        }
        Operation::DeleteExtra { source, destination, excluded } => {
            transfer::delete_extra(sim, source.as_deref(), &destination, &excluded);
        }
        Operation::Write { path, mode } => write(sim, &path, mode),
        Operation::Redirect { path, mode } => {
            files::write(sim, &path, &mode);
            let file = sim.report.writes.last().cloned();
            sim.state.saved_texts.extend(file.map(|file| (file, sim.location.clone(), path.clone())));
            sim.report.redirects |= !sim.report.writes.is_empty() || !is_known(&sim.location.join(&path));
        }
        Operation::Insert { path, text } => leaks::insert(sim, &path, &text),
        Operation::Create { path, what } => files::create(sim, &path, what),
        Operation::Transfer { sources, destination, how, excluded } => {
            transfer::transfer(sim, &sources, &destination, how, &excluded)
        }
        Operation::Archive { paths, archive } => transfer::archive(sim, &paths, &archive),
        Operation::Extract(how) => unpacking::extract(sim, &how),
        Operation::Template(folder) => unpacking::fill(sim, &folder, true),
        Operation::Receive { name, destination } => transfer::receive(sim, &name, &destination),
        Operation::Link { source, destination, how } => transfer::link(sim, &source, &destination, how),
        Operation::Chmod { path, recursive, change } => files::chmod(sim, &path, recursive, change),
        Operation::List(path) => drop(flow::list(sim, &path)),
        Operation::PrintPaths(listing) => {
            drop(sim.state.listings.insert(sim.command.id, (sim.location.clone(), listing)))
        }
        Operation::PrintLines(excerpt) => {
            drop(sim.state.excerpts.insert(sim.command.id, (sim.location.clone(), excerpt)))
        }
        Operation::Flow { from, to } => flow::flow(sim, from, to),
        Operation::SendText { text, destination } => flow::send_text(sim, &text, destination),
        Operation::SendInput => flow::send_input(sim),
        Operation::Filter(filter) => flow::filter(sim, &filter),
        Operation::If { files, test, then } => {
            let text = files.iter().find_map(|file| scripts::text_of(sim, &sim.location, file));
            return text.filter(|text| test(text)).and_then(|_| apply(sim, *then));
        }
        Operation::Git(git) => git::apply(sim, git),
        Operation::Sql { file, actions } => in_database_file(sim, &file, actions),
        Operation::Action(action) => sim.found(Harm::Action(action)),
        Operation::Run(script) => return Some(scripts::fetch(sim, script)),
        Operation::Task { task, guesses } => task_files::run(sim, &task, guesses),
        Operation::Widen { path, opening } => widen(sim, path, opening),
        Operation::Opaque(name) => scripts::opaque(sim, name),
        // Of a download, the more useful thing to say is that it is one.
        Operation::Unreadable(_)
            if sim.report.findings.iter().any(|found| matches!(found.harm, Harm::RunDownload(_))) => {}
        Operation::Unreadable(why) => sim.found(Harm::Unreadable(why)),
    }
    None
}

/// The local folders that `location` may be.
pub fn folders(sim: &mut Simulation, location: Location) -> impl Iterator<Item = PathBuf> + use<> {
    sim.at(location, |sim| targets::of(sim, ".", Resolve::ForRead)).into_iter().filter_map(Target::into_local)
}

/// Passes on what the command's output carries. Returns its report, and a secret that the agent would see.
pub fn finish(mut sim: Simulation) -> (Report, Option<ReadSecret>) {
    let findings = mem::take(&mut sim.report.findings);
    sim.report.findings = findings.into_iter().filter_map(|finding| counted(&mut sim, finding)).collect();
    let output = mem::take(&mut sim.report.output);
    if sim.command.shown {
        let shown =
            |ReadSecret { part, finding }| Some(ReadSecret { part, finding: counted(&mut sim, finding)? });
        let secret = output.secret.and_then(shown);
        return (sim.report, secret);
    }
    sim.state.reworked.extend(sim.report.reads.iter().cloned());
    sim.state.output_taints.extend((!output.is_empty()).then_some((sim.command.id, output)));
    (sim.report, None)
}

/// What counts of a finding. Outside a script on disk, that is all of it.
fn counted(sim: &mut Simulation, finding: Finding) -> Option<Finding> {
    let Some(at) = &finding.script_line else { return Some(finding) };
    match in_script::sift(sim, finding.harm) {
        Sifted::Counts(harm) => return Some(Finding { harm, ..finding }),
        Sifted::Routine => {}
        Sifted::Unknown => {
            let why = "what it acts on is only known once it runs".to_owned();
            sim.report.not_followed.push((PathBuf::from(&*at.file), Some(at.line), why));
        }
    }
    None
}

fn write(sim: &mut Simulation, word: &str, mode: WriteMode) {
    files::write(sim, word, &mode);
    let key = sim.text_key(word);
    match mode {
        WriteMode::Text { text, append } => {
            sim.state.overlay.texts.write(key, text, !append, Some(sim.command.id))
        }
        _ => sim.state.overlay.texts.change(&key),
    }
}

fn in_database_file(sim: &mut Simulation, word: &str, actions: Vec<Action>) {
    let file = match targets::of(sim, word, Resolve::FollowLinks).into_iter().next() {
        Some(Target::Local { path, .. }) => {
            let matters = |file: &Path| {
                sim.disk.is_file(file) && sim.places.zone(file) != Zone::Scratch && !sim.is_own(file)
            };
            // A copy that the line has made is there to be tried on. One that it has moved is the real one.
            let is_moved = |file: &Path| file == path || sim.view().must_be(file).is_none();
            let origins = sim.view().origins(&path);
            if origins.is_some_and(|all| {
                !all.iter().any(|origin| matters(&origin.on_disk) && is_moved(&origin.on_disk))
            }) {
                return;
            }
            Ok(path)
        }
        Some(Target::Remote(_, path)) if names::is_scratch(&path) => return,
        Some(_) => Err(word.to_owned()),
        None => return,
    };
    actions.into_iter().for_each(|action| sim.found(Harm::Database { action, file: file.clone() }));
}

fn widen(sim: &mut Simulation, word: String, opening: Opening) {
    let path = targets::local(sim, &word);
    // The jail allows these anyway. Parts of a project are read-only in it.
    let is_open = |path: &PathBuf| {
        (without_private(path).starts_with("/tmp") && sim.places.in_home(path).is_none())
            || (opening == Opening::Read && sim.places.is_in_own_project(path))
    };
    if path.as_ref().is_some_and(is_open) {
        return;
    }
    sim.found(Harm::Widen { opening, path: path.clone().ok_or(word.clone()) });
    // Opening a place is as grave as what could then be done there.
    flow::read(sim, &word);
    if let Some(path) = path.filter(|_| opening == Opening::Write) {
        files::guard(sim, Touch::Change, &path, true);
    }
}
