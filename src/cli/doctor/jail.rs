//! The jail: what enforces it on this system, whether it really confines a command, and which hosts use it.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, ensure};

use super::report::Report;
use crate::host;
use crate::install::plugin::Plugin;
use crate::install::{self, Settings};
use crate::jail::{Jail, Mechanism};
use crate::model::Setup;
use crate::state::config::Config;
use crate::state::{Paths, jail, project};

const SUBJECT: &str = "jail";

pub fn check(report: &mut Report, paths: &Paths, config: &Config) {
    match Mechanism::find(&Jail::default().layout(paths)) {
        Ok(mechanism) if config.jails() => {
            let name = mechanism.name();
            let held = run_sample(paths).map(|()| format!("on, and {name} kept a sample command inside"));
            report.check(SUBJECT, held);
            if let Some(gaps) = mechanism.gaps() {
                report.warn(SUBJECT, &format!("{name}: {gaps}"));
            }
        }
        Ok(mechanism) => {
            let gaps = mechanism.gaps().map(|gaps| format!(" ({gaps})")).unwrap_or_default();
            report.check(
                SUBJECT,
                Ok(format!("off for agents; `holdpoint jail` uses {}{gaps}", mechanism.name())),
            );
        }
        Err(why) if config.jail_unconfined => {
            report.warn(SUBJECT, &format!("commands run unconfined, because {why:#}"))
        }
        Err(why) if config.jails() => {
            report.check(
                SUBJECT,
                Err(anyhow!("every shell call is refused, because {why:#}; install bubblewrap")),
            );
        }
        Err(why) => report.warn(SUBJECT, &format!("not available, because {why:#}; install bubblewrap")),
    }
    if config.jails() {
        paths
            .home
            .iter()
            .flat_map(|home| host::setups(home))
            .for_each(|setup| check_host(report, paths, &setup));
    }
}

/// A command must be able to write in its project, and not to see holdpoint's state.
fn run_sample(paths: &Paths) -> Result<()> {
    let project = tempfile::tempdir()?;
    let mut sample = Command::new(Paths::binary()?);
    sample.args(["jail", "--", "/bin/sh", "-c", r#": > written && ! ls "$0""#]).arg(jail::root(paths));
    let output = sample.current_dir(&project).stdin(Stdio::null()).output().context("cannot run a sample")?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        project.path().join("written").exists(),
        "a sample command could not write to its project in the jail: {}",
        said.trim()
    );
    ensure!(output.status.success(), "a sample command could see holdpoint's state");
    Ok(())
}

fn check_host(report: &mut Report, paths: &Paths, setup: &Setup) {
    let project = project::here(paths).ok().map(|project| project.root);
    let files = install::sources(setup, project.as_deref());
    let sources: Vec<_> = files.iter().filter_map(|path| Settings::read(setup, path).ok()).collect();
    let entries: Vec<_> =
        sources.iter().flat_map(Settings::entries).chain(install::plugin_entries(setup, &sources)).collect();
    let has_plugin =
        files.iter().any(|path| Plugin::read(path).is_ok_and(|plugin| plugin.program().is_some()));
    if entries.is_empty() && !has_plugin {
        return;
    }
    let title = setup.title;
    if host::named(setup.host).is_ok_and(|host| host.shell().is_none()) {
        let advice = "its calls are still judged, and its own sandbox can confine them";
        report.warn(
            SUBJECT,
            &format!("{title} is not jailed, because it has no way to start its shell in the jail; {advice}"),
        );
    } else if !entries.iter().any(|entry| entry.event == "SessionStart") {
        let why = "the jail needs the hook's SessionStart entry, which is missing; run `holdpoint install`";
        report.check(SUBJECT, Err(anyhow!("all of {title}'s shell calls are held, because {why}")));
    }
}
