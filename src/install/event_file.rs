//! A file of hooks that overrides the settings beside it, one event at a time. Droid's `hooks.json` is one.
//!
//! Entries in the wrong one of the two files never run, and nothing says so. That can befall ours or the user's.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::entries::{self, HookEntry};
use super::settings::Settings;
use crate::model::Setup;

/// The one that the host reads with these settings, if any.
pub fn beside(setup: &Setup, settings: &Path) -> Option<PathBuf> {
    setup.event_files.iter().rev().map(|name| settings.with_file_name(name)).find(|file| file.is_file())
}

/// The settings beside `file`, if that is an event file.
pub fn overridden_by(setup: &Setup, file: &Settings) -> Result<Option<Settings>> {
    let name = setup.event_files.iter().find(|name| file.path.ends_with(name));
    let folder = name.and_then(|name| file.path.ancestors().nth(Path::new(name).iter().count()));
    folder.map(|folder| Settings::read(setup, &folder.join(setup.user_file))).transpose()
}

/// Fails if adding `wanted` to `file` would turn off hooks that the user has in `settings`.
pub fn ensure_nothing_hidden(file: &Settings, wanted: &[HookEntry], settings: &Settings) -> Result<()> {
    let events = wanted.iter().map(|entry| entry.event.as_str());
    let hidden: Vec<&str> = events
        .filter(|event| !has_event(file, event) && entries::has_others(&settings.json, event))
        .collect();
    ensure!(
        hidden.is_empty(),
        "entries in {} would turn off your hooks for {} in {}; move those to the first file, then try again",
        file.path.display(),
        hidden.join(", "),
        settings.path.display()
    );
    Ok(())
}

/// Fails if `file` is an event file that turns off entries of ours.
pub fn ensure_ours_run(setup: &Setup, file: &Settings) -> Result<()> {
    let Some(settings) = overridden_by(setup, file)? else { return Ok(()) };
    let events = settings.entries().into_iter().map(|entry| entry.event);
    let hidden: Vec<String> = events.filter(|event| has_event(file, event)).collect();
    ensure!(
        hidden.is_empty(),
        "{} overrides the hook for {} in {}; run `holdpoint install` again",
        file.path.display(),
        hidden.join(", "),
        settings.path.display()
    );
    Ok(())
}

fn has_event(file: &Settings, event: &str) -> bool {
    !file.json["hooks"][event].is_null()
}
