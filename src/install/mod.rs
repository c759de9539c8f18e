//! Puts holdpoint into a host, and takes it out.
//!
//! Most hosts take hook [`entries`] in their [`settings`]. The others load a JavaScript [`plugin`].

pub mod binary;
mod entries;
pub mod event_file;
pub mod managed;
pub mod plugin;
mod settings;
pub mod version;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use entries::{HookEntry, ensure_recognisable, ours_in, program_of};
pub use settings::{Edit, Settings};

use crate::model::{HookFormat, HostVersion, Setup};
use crate::platform;

/// The file that the installer writes: the project's, or else the user's.
pub fn target(setup: &Setup, project: Option<&Path>) -> PathBuf {
    let settings = match project.zip(setup.project_files.last()) {
        Some((root, file)) => root.join(file),
        None => setup.folder.join(setup.user_file),
    };
    event_file::beside(setup, &settings).unwrap_or(settings)
}

/// Every file whose hooks apply in `project`, weakest first.
pub fn sources(setup: &Setup, project: Option<&Path>) -> Vec<PathBuf> {
    let in_project =
        project.into_iter().flat_map(|root| setup.project_files.iter().map(|file| root.join(file)));
    let user = setup.folder.join(setup.user_file);
    let settings = [user.clone()].into_iter().chain(in_project.filter(|file| *file != user));
    settings.flat_map(|file| [Some(file.clone()), event_file::beside(setup, &file)]).flatten().collect()
}

/// The entries that run `binary`, for the events that this version of the host knows. It would warn of others.
pub fn entries_for(setup: &Setup, binary: &Path, version: Option<&HostVersion>) -> Result<Vec<HookEntry>> {
    let mut entries = entries::from_template(setup.template, binary)?;
    entries.retain(|entry| version::knows(setup, version, &entry.event));
    Ok(entries)
}

/// The entries that the host loads as a plugin, if the strongest of `sources` that names the plugin enables it.
pub fn plugin_entries(setup: &Setup, sources: &[Settings]) -> Vec<HookEntry> {
    let is_enabled = sources.iter().rev().find_map(|settings| settings.enables_plugin(setup)) == Some(true);
    let template = is_enabled.then(|| serde_json::from_str(setup.template).ok()).flatten();
    template.map(|template| ours_in(&template)).unwrap_or_default()
}

/// Whether the host seems to be on this machine.
pub fn is_present(setup: &Setup) -> bool {
    setup.folder.exists() || platform::on_path(setup.program).is_some()
}

/// What was done to one file, or would be.
pub struct Change {
    /// Each with what it was done to, in words.
    pub edits: Vec<(Edit, String)>,
    pub backup: Option<PathBuf>,
    pub note: Option<String>,
}

/// Makes `file` run `binary`, or with `None` no longer run holdpoint.
pub fn change(setup: &Setup, file: &Path, binary: Option<&Path>, dry_run: bool) -> Result<Change> {
    match setup.format {
        HookFormat::Plugin => change_plugin(setup, file, binary, dry_run),
        HookFormat::Json | HookFormat::JsonWithComments => change_entries(setup, file, binary, dry_run),
    }
}

fn change_entries(setup: &Setup, file: &Path, binary: Option<&Path>, dry_run: bool) -> Result<Change> {
    let settings = Settings::read(setup, file)?;
    let has_plugin = settings.enables_plugin(setup) == Some(true);
    let (entries, note) = match binary {
        // With entries too, each call would be judged twice.
        Some(_) if has_plugin => {
            (Vec::new(), Some("The holdpoint plugin runs the hook, so this file needs no entries.".into()))
        }
        Some(binary) => {
            let version = version::of_host(setup);
            let warning = version::ensure_new_enough(setup, version.as_ref()).err();
            (entries_for(setup, binary, version.as_ref())?, warning.map(|why| format!("Warning: {why}.")))
        }
        None if has_plugin => {
            let command = format!("{} plugin uninstall holdpoint", setup.program);
            (
                Vec::new(),
                Some(format!("The holdpoint plugin is still enabled. To remove it, run `{command}`.")),
            )
        }
        None => (Vec::new(), None),
    };
    let overridden = event_file::overridden_by(setup, &settings)?;
    if let Some(overridden) = &overridden {
        event_file::ensure_nothing_hidden(&settings, &entries, overridden)?;
    }
    let (text, edits) = settings.with_entries(&entries)?;
    let backup = if edits.is_empty() || dry_run { None } else { settings.write(&text)? };
    let edits = edits.into_iter().map(|(edit, events)| (edit, describe(&events)));
    let mut edits: Vec<_> = edits.collect();
    if let Some(overridden) = overridden.filter(|overridden| !overridden.entries().is_empty()) {
        change_entries(setup, &overridden.path, None, dry_run)?;
        edits.push((Edit::Removed, format!("the hook from {}", overridden.path.display())));
    }
    Ok(Change { edits, backup, note })
}

fn describe(events: &[String]) -> String {
    match events {
        [first, others @ ..] if others.len() > 3 => {
            format!("the hook for {first} and {} other events", others.len())
        }
        _ => format!("the hook for {}", events.join(", ")),
    }
}

fn change_plugin(setup: &Setup, file: &Path, binary: Option<&Path>, dry_run: bool) -> Result<Change> {
    let plugin = plugin::Plugin::read(file)?;
    let wanted = binary.map(|binary| plugin::from_template(setup.template, binary)).transpose()?;
    let edit = plugin.edit_for(wanted.as_deref());
    let backup = if edit.is_none() || dry_run { None } else { plugin.write(wanted.as_deref())? };
    Ok(Change {
        edits: edit.map(|edit| (edit, "the plugin".into())).into_iter().collect(),
        backup,
        note: None,
    })
}
