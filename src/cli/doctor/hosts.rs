//! Each host: is the hook there, is it on, and does it work?

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde_json::Value;

use super::report::Report;
use super::sample;
use crate::host::{self, Installed};
use crate::install::managed::{self, Managed};
use crate::install::plugin::{self, Plugin};
use crate::install::{self, HookEntry, Settings, event_file, version};
use crate::model::{HookFormat, HostVersion, Setup};
use crate::state::{Paths, project};

const ADVICE: &str = "run `holdpoint install` again";

pub fn check(report: &mut Report, paths: &Paths, just_installed: bool) {
    let project = project::here(paths).ok().map(|project| project.root);
    let (mut installed, mut missing) = (false, Vec::new());
    for setup in paths.home.iter().flat_map(|home| host::setups(home)) {
        let files = install::sources(&setup, project.as_deref());
        let is_installed = match setup.format {
            HookFormat::Plugin => check_plugins(report, &setup, &files),
            _ => check_settings(report, &setup, &files, just_installed),
        };
        // Right after installing, the installer has just given the same advice.
        if is_installed && !just_installed {
            report.warn(setup.title, setup.advice);
        }
        if !is_installed && install::is_present(&setup) {
            missing.push(setup);
        }
        installed |= is_installed;
    }
    if !installed {
        return report
            .check("hook", Err(anyhow!("the hook is not in any agent's settings; run `holdpoint install`")));
    }
    for setup in missing {
        report.warn(
            setup.title,
            &format!("not guarded; to guard it, run `holdpoint install --host {}`", setup.host),
        );
    }
}

/// Returns whether any of `files` is our plugin.
fn check_plugins(report: &mut Report, setup: &Setup, files: &[PathBuf]) -> bool {
    let plugins = read_each(report, setup, files, Plugin::read);
    let ours: Vec<_> = plugins.iter().filter_map(|plugin| Some((plugin, plugin.program()?))).collect();
    for (plugin, program) in &ours {
        report.check(setup.title, check_plugin(setup, plugin, program));
    }
    if let [(first, _), (second, _), ..] = ours.as_slice() {
        warn_of_both(report, setup, first.path.display(), second.path.display());
    }
    !ours.is_empty()
}

fn warn_of_both(report: &Report, setup: &Setup, first: impl Display, second: impl Display) {
    let remove = format!("holdpoint uninstall --project --host {}", setup.host);
    let both = format!("both {first} and {second} run the hook, so a call is held twice; run `{remove}`");
    report.warn(setup.title, &both);
}

fn check_plugin(setup: &Setup, plugin: &Plugin, program: &Path) -> Result<String> {
    let file = plugin.path.display();
    check_program(&file.to_string(), program)?;
    let is_current = plugin.edit_for(Some(&plugin::from_template(setup.template, program)?)).is_none();
    ensure!(is_current, "{file} has been edited, or is from another version; {ADVICE}");
    sample::ensure_denied(setup, Command::new(program).args(["hook", "--host", setup.host]))
        .with_context(|| format!("the command in {file} does not work; {ADVICE}"))?;
    Ok(format!("the hook in {file} denied a sample call, as it should"))
}

/// Returns whether the host has entries of ours: in `files`, from the plugin, or from an administrator.
fn check_settings(report: &mut Report, setup: &Setup, files: &[PathBuf], just_installed: bool) -> bool {
    let sources = read_each(report, setup, files, |file| Settings::read(setup, file));
    let managed = read_managed(report, setup);
    let in_file = |path: &Path, json| (path.display().to_string(), install::ours_in(json));
    let mut own: Vec<_> = sources.iter().map(|settings| in_file(&settings.path, &settings.json)).collect();
    own.push(("the holdpoint plugin".to_owned(), install::plugin_entries(setup, &sources)));
    own.retain(|(_, entries)| !entries.is_empty());
    let mut given: Vec<_> = managed.iter().map(|settings| in_file(&settings.path, &settings.json)).collect();
    given.retain(|(_, entries)| !entries.is_empty());
    if own.is_empty() && given.is_empty() {
        return false;
    }

    let version = version::of_host(setup);
    let is_on = check_hooks_enabled(setup, &sources, &managed, !given.is_empty());
    let failures = [is_on, version::ensure_new_enough(setup, version.as_ref())];
    let overrides: Vec<_> = sources.iter().map(|file| event_file::ensure_ours_run(setup, file)).collect();
    let none_is_overridden = overrides.iter().all(Result::is_ok);
    for error in failures.into_iter().chain(overrides).filter_map(Result::err) {
        report.check(setup.title, Err(error));
    }
    for (place, entries) in own.iter().chain(&given) {
        report.check(setup.title, check_entries(setup, version.as_ref(), place, entries));
    }
    if own.len() > 1 && !install::plugin_entries(setup, &sources).is_empty() {
        let both = format!("both {} and the plugin run the hook, so each call is judged twice", own[0].0);
        report.check(setup.title, Err(anyhow!("{both}; {ADVICE}, or remove one of them")));
    }
    if let [(first, _), (second, _), ..] = own.as_slice()
        && setup.runs_duplicates
        && none_is_overridden
    {
        warn_of_both(report, setup, first, second);
    }
    for settings in sources.iter().filter(|settings| !settings.entries().is_empty()) {
        match check_trust(setup, settings) {
            Ok(()) => {}
            // The user has had no chance to trust the hook yet.
            Err(error) if just_installed => report.warn(setup.title, &format!("{error:#}")),
            Err(error) => report.check(setup.title, Err(error)),
        }
    }
    true
}

fn read_each<T>(
    report: &mut Report,
    setup: &Setup,
    files: &[PathBuf],
    read: impl Fn(&Path) -> Result<T>,
) -> Vec<T> {
    let results = files.iter().map(|file| read(file));
    results.filter_map(|result| result.map_err(|error| report.check(setup.title, Err(error))).ok()).collect()
}

/// A file that cannot be read is only a note, as the user cannot mend it.
fn read_managed(report: &Report, setup: &Setup) -> Vec<Managed> {
    let warn = |error| {
        report.warn(setup.title, &format!("{error:#}; ask your administrator whether it turns hooks off"))
    };
    managed::read(setup).into_iter().filter_map(|settings| settings.map_err(warn).ok()).collect()
}

/// `is_managed` says that the administrator's settings run the hook themselves.
fn check_hooks_enabled(setup: &Setup, own: &[Settings], managed: &[Managed], is_managed: bool) -> Result<()> {
    let key = |pointer: &str| pointer.trim_start_matches('/').replace('/', ".");
    // Of the files that have a key, the strongest decides.
    let strongest_managed = |pointer| {
        managed
            .iter()
            .rev()
            .find_map(|settings| Some((settings.path.display(), settings.json.pointer(pointer)?)))
    };
    if let Some(pointer) = setup.managed_only_switch.filter(|_| !is_managed)
        && let Some((file, Value::Bool(true))) = strongest_managed(pointer)
    {
        bail!(
            "your own hooks are turned off by `{}` in {file}; ask your administrator to add holdpoint's entries there",
            key(pointer)
        );
    }
    let Some((pointer, off)) = setup.off_switch else { return Ok(()) };
    let strongest_own = || {
        own.iter().rev().find_map(|settings| Some((settings.path.display(), settings.json.pointer(pointer)?)))
    };
    let (found, advice) = match strongest_managed(pointer) {
        Some(found) => (Some(found), "ask your administrator to turn them on"),
        None => (strongest_own().filter(|_| !is_managed), "remove that line"),
    };
    match found {
        Some((file, value)) if *value == off => {
            bail!("hooks are turned off by `{}` in {file}; {advice}", key(pointer))
        }
        _ => Ok(()),
    }
}

fn check_trust(setup: &Setup, settings: &Settings) -> Result<()> {
    let is_ours = |handler: &Value| install::program_of(handler).is_some();
    host::named(setup.host)?.check_trust(&Installed {
        setup,
        file: &settings.path,
        settings: &settings.json,
        is_ours,
    })
}

fn check_entries(
    setup: &Setup,
    version: Option<&HostVersion>,
    place: &str,
    entries: &[HookEntry],
) -> Result<String> {
    let mut programs: Vec<_> =
        entries.iter().filter_map(|entry| install::program_of(&entry.handler)).collect();
    programs.dedup();
    programs.iter().try_for_each(|program| check_program(place, program))?;
    let expected = install::entries_for(setup, Path::new("holdpoint"), version)?;
    let present = |wanted: &HookEntry| entries.iter().find(|entry| entry.event == wanted.event);
    let main_entry = expected.first().context("the host has no entries")?;
    let registered = present(main_entry)
        .with_context(|| format!("{place} lacks the hook for {}; {ADVICE}", main_entry.event))?;
    sample::ensure_denied(setup, &mut sample::shell(&registered.command()))
        .with_context(|| format!("the command in {place} does not work; {ADVICE}"))?;
    // Without `--mirror`, as in an entry written by hand, the hook does its own waiting and needs no other events.
    if registered.command().contains(" --mirror") {
        let lacking: Vec<&str> =
            expected.iter().filter(|wanted| present(wanted).is_none()).map(|entry| &*entry.event).collect();
        ensure!(lacking.is_empty(), "{place} lacks the hook for {}; {ADVICE}", lacking.join(", "));
        ensure!(
            registered.matcher == main_entry.matcher,
            "{place} runs the hook for only some tools; {ADVICE}"
        );
    }
    if let Some(entry) = entries.iter().find(|entry| !version::knows(setup, version, &entry.event)) {
        bail!(
            "{place} has a hook for {}, which this {} does not know; update it, or {ADVICE}",
            entry.event,
            setup.title
        );
    }
    Ok(format!("the hook in {place} denied a sample call, as it should"))
}

/// A package manager updates its own binary, and not the copy that the hook runs.
fn check_program(place: &str, program: &Path) -> Result<()> {
    if program.is_absolute() {
        let (path, this) = (program.display(), env!("CARGO_PKG_VERSION").parse()?);
        ensure!(program.is_file(), "{place} runs {path}, which has been moved or removed; {ADVICE}");
        if let Some(version) = version::printed_by(Command::new(program).arg("--version")) {
            ensure!(
                version >= this,
                "{place} runs {path}, which is {version} while this is {this}; {ADVICE}"
            );
        }
    }
    Ok(())
}
