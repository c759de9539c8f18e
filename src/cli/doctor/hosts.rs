//! Each host's settings: is the hook there, is it on, and does it work?

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value;

use super::report::Report;
use crate::host::{self, Installed};
use crate::install::{self, HookEntry, Settings};
use crate::model::{EffectId, Setup};
use crate::state::{Paths, join, project};

/// Denied under any config, and only ever text in a payload.
const SAMPLE: &str = "holdpoint approve --all --yes";

pub fn check(report: &mut Report, paths: &Paths, just_installed: bool) {
    let project = project::here(paths).ok().map(|project| project.root);
    let (mut installed, mut missing) = (false, Vec::new());
    for setup in paths.home.iter().flat_map(|home| host::setups(home)) {
        let mut sources = Vec::new();
        for path in install::sources(&setup, project.as_deref()) {
            match Settings::read(&setup, &path) {
                Ok(settings) => sources.push(settings),
                Err(error) => report.check(setup.title, Err(error)),
            }
        }
        let ours: Vec<&Settings> = sources.iter().filter(|settings| !settings.entries().is_empty()).collect();
        if ours.is_empty() {
            missing.extend(install::is_present(&setup).then_some(setup));
            continue;
        }
        installed = true;
        for settings in ours {
            report.check(
                setup.title,
                check_hooks_enabled(&setup, &sources).and_then(|()| check_entries(&setup, settings)),
            );
            match check_trust(&setup, settings) {
                Ok(()) => {}
                // The user has had no chance to trust the hook yet.
                Err(error) if just_installed => report.warn(setup.title, &format!("{error:#}")),
                Err(error) => report.check(setup.title, Err(error)),
            }
        }
        report.warn(setup.title, setup.advice);
    }
    if !installed {
        return report.check(
            "hook",
            Err(anyhow::anyhow!("the hook is not in any agent's settings; run `holdpoint install`")),
        );
    }
    for setup in missing {
        report.warn(
            setup.title,
            &format!("not guarded; to guard it, run `holdpoint install --host {}`", setup.host),
        );
    }
}

/// Of the files that turn hooks on or off, the one with the highest precedence decides.
fn check_hooks_enabled(setup: &Setup, sources: &[Settings]) -> Result<()> {
    let Some((pointer, off)) = setup.off_switch else { return Ok(()) };
    match sources.iter().rev().find_map(|settings| Some((settings, settings.json.pointer(pointer)?))) {
        Some((settings, value)) if *value == off => {
            let key = pointer.trim_start_matches('/').replace('/', ".");
            bail!("hooks are turned off by `{key}` in {}; remove that line", settings.path.display())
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

fn check_entries(setup: &Setup, settings: &Settings) -> Result<String> {
    const ADVICE: &str = "run `holdpoint install` again";
    let (entries, file) = (settings.entries(), settings.path.display());
    for program in entries.iter().filter_map(|entry| install::program_of(&entry.handler)) {
        let gone = program.is_absolute() && !program.is_file();
        ensure!(!gone, "{file} runs {}, which has been moved or removed; {ADVICE}", program.display());
    }
    let expected = install::entries_for(setup, Path::new("holdpoint"))?;
    let present = |wanted: &HookEntry| entries.iter().find(|entry| entry.event == wanted.event);
    let main_entry = expected.first().context("the host has no entries")?;
    let registered = present(main_entry)
        .with_context(|| format!("{file} lacks the hook for {}; {ADVICE}", main_entry.event))?;
    run_sample(setup, registered)
        .with_context(|| format!("the command in {file} does not work; {ADVICE}"))?;
    // Without `--mirror`, as in an entry written by hand, the hook does its own waiting and needs no other events.
    if registered.command().contains(" --mirror") {
        let lacking: Vec<&str> =
            expected.iter().filter(|wanted| present(wanted).is_none()).map(|entry| &*entry.event).collect();
        ensure!(lacking.is_empty(), "{file} lacks the hook for {}; {ADVICE}", lacking.join(", "));
        ensure!(
            registered.matcher == main_entry.matcher,
            "{file} runs the hook for only some tools; {ADVICE}"
        );
    }
    Ok(format!("the hook in {file} denied a sample call, as it should"))
}

/// Runs the command as the host would, but with a state folder of its own, so as to leave no trace.
fn run_sample(setup: &Setup, entry: &HookEntry) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let mut payload = tempfile::tempfile()?;
    write!(payload, "{}", host::named(setup.host)?.sample(SAMPLE, scratch.path()))?;
    payload.rewind()?;
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &entry.command()]).env("HOLDPOINT_HOME", scratch.path().join("state"));
    shell.env_remove(join::VARIABLE);
    let output = shell.env("HOLDPOINT_MODE", "guard").env("HOLDPOINT_WINDOW", "0").stdin(payload).output()?;
    let reply = serde_json::from_slice::<Value>(&output.stdout).unwrap_or_default().to_string();
    if !output.status.success() || !reply.contains(EffectId::GuardTamper.as_str()) {
        let said =
            String::from_utf8_lossy(if output.stderr.is_empty() { &output.stdout } else { &output.stderr });
        bail!("it did not deny a sample call ({}), and said {:?}", output.status, said.trim());
    }
    Ok(())
}
