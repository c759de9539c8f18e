//! `holdpoint doctor`: checks the set-up, and says how to fix what is wrong.
//!
//! Each file here checks one subject and prints its lines to a [`Report`] as it goes. A line is `ok`, a
//! `note`, or a `FAIL`, which makes the command exit 1.

mod channels;
mod checkpoints;
mod hosts;
mod jail;
mod link;
mod report;
mod reviewer;
mod rules;
mod sample;
mod tools;

use anyhow::{Context, Result, ensure};

use self::report::Report;
use crate::client::{Client, team_policy};
use crate::model::{Mode, TeamPolicy, text};
use crate::platform::on_path;
use crate::state::config::Config;
use crate::state::{Paths, files, grants};

pub fn run(paths: &Paths, just_installed: bool) -> Result<()> {
    let mut report = Report::default();
    let team = check_team(&mut report, paths);
    let config = Config::load(paths).map(|config| config.with_team(team));
    let source = if paths.config.exists() { "" } else { "using the defaults, because there is no " };
    let described = config.as_ref().map(|_| format!("{source}{}", paths.config.display()));
    report.check("config", described.map_err(|error| anyhow::anyhow!("{error:#}")));
    if let Ok(config) = &config {
        match config.mode {
            Mode::Off | Mode::Observe if !config.team.is_empty() => {
                report.warn("mode", "holdpoint stops only what the team's policy stops");
            }
            Mode::Off => report.warn("mode", "holdpoint is off, and does nothing"),
            Mode::Observe => report.warn("mode", "holdpoint only observes, and stops nothing"),
            Mode::Guard | Mode::Strict => {}
        }
        rules::check(&mut report, paths, config);
        checkpoints::check(&mut report, paths, config);
        channels::check(&mut report, paths, config);
        jail::check(&mut report, paths, config);
        if let Some(settings) = &config.reviewer {
            reviewer::check(&mut report, paths, settings);
        }
    }
    tools::check(&mut report, paths);
    report.check("state", check_state(paths));
    report.check("grants", grants::load(paths).map(|grants| text::count(grants.len(), "grant")));
    report.check("daemon", check_daemon(paths));
    link::check(paths).into_iter().for_each(|found| report.check("inbox", found));
    if on_path("git").is_none() {
        report.warn("git", "not on PATH, so whatever might lose uncommitted work is held");
    }
    hosts::check(&mut report, paths, just_installed);
    ensure!(report.failures == 0, "{} found", text::count(report.failures, "problem"));
    Ok(())
}

fn check_team(report: &mut Report, paths: &Paths) -> Vec<TeamPolicy> {
    let team = team_policy::current(paths).unwrap_or_else(|error| {
        report.check("team policy", Err(error.context("every call is denied")));
        Vec::new()
    });
    for policy in &team {
        report.check("team policy", Ok(format!("{}: {}", policy.source, policy.summary())));
    }
    team
}

fn check_state(paths: &Paths) -> Result<String> {
    files::create_folder(&paths.state)?;
    tempfile::tempfile_in(&paths.state)
        .with_context(|| format!("cannot write in {}", paths.state.display()))?;
    Ok(paths.state.display().to_string())
}

fn check_daemon(paths: &Paths) -> Result<String> {
    let Some(client) = Client::running(paths) else {
        return Ok("not running; it starts when it is needed".into());
    };
    let status = client.status()?;
    Ok(format!("process {}, with {}", status.pid, text::count(status.pending, "pending request")))
}
