//! Puts each harm into words, as an [`Effect`]: an id for rules, a title and a detail for a person, and a
//! canonical target for grants.
//!
//! Nothing here looks at the disk or decides whether something is a harm. Stored grants are matched
//! against the canonical targets, so those may not change their spelling.

mod files;
mod git;
mod phrases;

use std::path::{Path, PathBuf};

pub use self::phrases::Describer;
use self::phrases::once;
use super::harm::{Exposure, Finding, Guarded, Harm, SecretSource, Touch};
use super::operation::{Action, GrantKey, Secret};
use super::wording::masked;
use crate::model::EffectId::{self, *};
use crate::model::{Effect, Opening};
use crate::shell::{Location, UNKNOWN, is_known};

pub fn effect(words: &Describer, Finding { location, harm, .. }: &Finding) -> Effect {
    of_harm(words, location, harm)
}

fn of_harm(words: &Describer, at: &Location, harm: &Harm) -> Effect {
    let named = |id, verb, target: &str, detail: &str| words.named(at, id, verb, target, detail);
    let losing = |path: &PathBuf, is_file: bool, effect| Effect {
        loses: Vec::from_iter(is_file.then(|| path.clone())),
        ..effect
    };
    let on_machine = |path: &Path| path.to_string_lossy().trim_start_matches("~/").to_owned();
    let sending = |what: &str, destination: &str| {
        let target = format!("{what} to {}", (words.mask)(destination));
        named(SecretSend, "Send", &target, "a credential cannot be taken back once it is sent")
    };
    match harm {
        Harm::Files { touch, aimed, loss } => files::loss(words, id(*touch), verb(*touch), aimed, loss),
        Harm::Wipe(path) => Effect {
            title: if path.parent().is_some() {
                "Delete your home folder"
            } else {
                "Delete the whole system"
            }
            .into(),
            ..words.on_path(FsWipe, "Delete", path, "everything in it")
        },
        Harm::Disk(path) if at.remote.is_some() => {
            named(DiskWipe, "Overwrite", &on_machine(path), "every file on that disk")
        }
        Harm::Disk(path) => words.on_path(DiskWipe, "Overwrite", path, "every file on that disk"),
        Harm::Outside { touch, path, is_file } => {
            let detail = if *touch == Touch::Move {
                "that changes a folder outside the project"
            } else {
                "it is outside the project"
            };
            losing(path, *is_file, words.on_path(FsWriteOutside, verb(*touch), path, detail))
        }
        Harm::Guarded { touch, path, is_file, what } => {
            let (id, detail) = guarded(*what);
            losing(path, *is_file, words.on_path(id, verb(*touch), path, detail))
        }
        Harm::Permissions { path, recursive } => {
            let reach = if *recursive { "it and everything in it" } else { "a file outside the project" };
            words.on_path(
                FsPermissions,
                verb(Touch::Chmod),
                path,
                &format!("{reach}; the old ones are not kept"),
            )
        }
        Harm::Remote { touch, path } => {
            named(id(*touch), blind_verb(*touch), &on_machine(path), "holdpoint cannot see what is there")
        }
        Harm::Unresolved { touch, word } => {
            let inside = words
                .context
                .project
                .as_ref()
                .and_then(|project| Path::new(word).strip_prefix(project).ok()?.to_str());
            let target = if word.chars().all(|c| c == UNKNOWN) {
                "files that a script picks"
            } else {
                inside.unwrap_or(word)
            };
            once(named(
                id(*touch),
                blind_verb(*touch),
                target,
                "the files are only known once the command runs",
            ))
        }
        Harm::Moving(harm) => once(of_harm(words, at, harm)),

        Harm::ReadState(path) => words.on_path(GuardTamper, "Read", path, "holdpoint keeps its tokens there"),
        Harm::ReadStore(path) => {
            words.on_path(SecretStore, "Read", path, "it holds your keys or credentials")
        }
        Harm::ShowSecret(source) => secret(words, at, source),
        Harm::SendSecret { secret, destination } => sending(&effect(words, secret).target, destination),
        Harm::SendCredential { name, destination } => sending(name, destination),
        Harm::Leak { name, path, how } => leak(words, at, name, path, how),
        Harm::RunDownload(url) => named(
            NetRunDownload,
            "Run",
            &format!("a script from {url}"),
            "nobody has reviewed it, and it runs with your permissions",
        ),

        Harm::Discard(discard) => git::discard(words, at, discard),
        Harm::Ref { change, repository } => git::change_of_ref(words, at, change, repository.as_deref()),
        Harm::DropStashes { root, which, stashes } => {
            git::stashes(words, at, root, which.as_deref(), stashes)
        }
        Harm::Unseen(what) => git::unseen(words, at, what),

        Harm::Action(done) => action(words, at, done, &done.target),
        Harm::Database { action: done, file } => {
            let name = file.as_ref().map_or_else(String::clone, |path| words.path(path));
            let effect = action(words, at, done, &format!("{} in {name}", done.target));
            Effect { loses: Vec::from_iter(file.clone().ok()), loses_more: file.is_err(), ..effect }
        }
        Harm::Widen { opening, path } => {
            let (verb, detail) =
                (if *opening == Opening::Read { "Read" } else { "Write" }, "it is outside the jail");
            let effect = match path {
                Ok(path) => words.on_path(JailWiden, verb, path, detail),
                Err(word) => named(JailWiden, verb, word, detail),
            };
            Effect { opens: Some(*opening), ..effect }
        }
        Harm::Unreadable(why) => once(named(ShellUnreadable, "Run", "a command that cannot be read", why)),
    }
}

fn action(
    words: &Describer,
    at: &Location,
    Action { id, verb, detail, key, is_from_tool_file, .. }: &Action,
    target: &str,
) -> Effect {
    let shown = if matches!(key, GrantKey::Statement) { &words.shorten(detail) } else { detail };
    let mut effect = words.named(at, *id, verb, target, shown);
    effect.canonical = match key {
        GrantKey::Target => effect.canonical,
        GrantKey::Statement => effect
            .canonical
            .filter(|_| is_known(detail))
            .map(|target| format!("{target}: {}", masked(detail))),
        GrantKey::Command => words.whole_command(at),
        GrantKey::Exactly(key) => Some(key.clone()),
        GrantKey::None => None,
    };
    Effect { is_from_tool_file: *is_from_tool_file, ..effect }
}

fn secret(words: &Describer, at: &Location, source: &SecretSource) -> Effect {
    const DETAIL: &str = "its credentials would enter the transcript, and go to the model";
    let named = |verb, target: &str| words.named(at, SecretRead, verb, target, DETAIL);
    match source {
        SecretSource::File(path) => words.on_path(SecretRead, "Read", path, DETAIL),
        SecretSource::Word(word) => named("Read", word),
        SecretSource::Named(Secret::Environment) => named("Print", "environment variables"),
        SecretSource::Named(Secret::Variable(name)) => named("Print", &format!("${name}")),
        SecretSource::Named(Secret::Credential { verb, name }) => named(verb, name),
    }
}

fn leak(words: &Describer, at: &Location, name: &str, path: &Path, how: &Exposure) -> Effect {
    let file = words.path(path);
    let (verb, target, detail) = match how {
        Exposure::Write => ("Write", format!("{name} into {file}"), "git does not ignore that file"),
        Exposure::Commit => ("Commit", format!("{name} in {file}"), "it would stay in the history"),
        Exposure::Push(remote) => (
            "Push",
            format!("{name} in {file} to {}", masked(remote)),
            "a commit has it, and a credential that has left cannot be called back",
        ),
    };
    // Tokens of one kind all have the same name.
    once(words.named(at, SecretSend, verb, &target, detail))
}

fn guarded(what: Guarded) -> (EffectId, &'static str) {
    match what {
        Guarded::Config => (GuardSettings, "it is holdpoint's configuration"),
        Guarded::State => (GuardTamper, "holdpoint keeps its requests, grants and tokens there"),
        Guarded::Program => (GuardTamper, "holdpoint's own program is there"),
        Guarded::Rules => (GuardSettings, "holdpoint's rules are there"),
        Guarded::TeamPolicy => (GuardTamper, "the team's policy is there"),
        Guarded::Hooks => (GuardSettings, "it decides which hooks guard the agent"),
    }
}

fn id(touch: Touch) -> EffectId {
    match touch {
        Touch::Delete => FsDelete,
        Touch::Overwrite | Touch::Restore => FsOverwrite,
        Touch::Create | Touch::Change | Touch::Move => FsWriteOutside,
        Touch::Chmod => FsPermissions,
    }
}

fn verb(touch: Touch) -> &'static str {
    match touch {
        Touch::Create => "Create",
        Touch::Change => "Change",
        Touch::Overwrite => "Overwrite",
        Touch::Delete => "Delete",
        Touch::Move => "Move",
        Touch::Restore => "Restore",
        Touch::Chmod => "Change permissions of",
    }
}

/// For a path where it cannot be seen whether there is a file to change.
fn blind_verb(touch: Touch) -> &'static str {
    if touch == Touch::Change { "Write to" } else { verb(touch) }
}
