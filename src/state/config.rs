//! `config.toml`, a project's `.holdpoint.toml`, and the environment variables that override them.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use serde::Deserialize;

use super::channels::Channels;
use super::files;
use super::inbox_address::{self, PublicUrl};
use super::paths::Paths;
use super::reviewer::Reviewer;
use crate::model::text::toml_error;
use crate::model::{Kind, Mode, Project, Rule, TeamPolicy, units};
use crate::platform;

const VERSION: u32 = 1;
pub const PROJECT_FILE: &str = ".holdpoint.toml";

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    version: u32,
    pub mode: Mode,
    #[serde(deserialize_with = "units::time")]
    pub window: Duration,
    #[serde(deserialize_with = "units::time")]
    pub question_window: Duration,
    pub on_timeout: OnTimeout,
    pub questions: bool,
    pub programs: Vec<String>,
    jail: bool,
    /// Where the system has no jail to offer, run without one.
    pub jail_unconfined: bool,
    /// Hide secrets in tools' results from the model.
    pub mask_results: bool,
    /// Remember each agent's task, its last message and the messages to it.
    pub keep_conversation: bool,
    /// How long the daemon runs with nothing to do before it exits.
    #[serde(deserialize_with = "units::time")]
    pub idle: Duration,
    #[serde(deserialize_with = "inbox_address::listen")]
    pub listen: SocketAddr,
    pub public_url: Option<PublicUrl>,
    pub when_undoable: Option<WhenUndoable>,
    pub undo: UndoLimits,
    pub channels: Channels,
    pub reviewer: Option<Reviewer>,
    #[serde(rename = "rule")]
    pub rules: Vec<Rule>,
    /// Empty until `with_team` is called.
    #[serde(skip)]
    pub team: Vec<TeamPolicy>,
}

/// Marks the error of a file that names approvers, since nobody can tell which calls need one.
#[derive(Debug)]
pub struct BrokenApprovers;

impl fmt::Display for BrokenApprovers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a file that names approvers is broken")
    }
}

impl Default for Config {
    fn default() -> Self {
        Self {
            version: VERSION,
            mode: Mode::Guard,
            window: Duration::from_mins(3),
            question_window: Duration::from_mins(3),
            on_timeout: OnTimeout::Ask,
            questions: true,
            programs: Vec::new(),
            jail: false,
            jail_unconfined: false,
            mask_results: false,
            keep_conversation: true,
            idle: Duration::from_mins(30),
            listen: (Ipv4Addr::LOCALHOST, 0).into(),
            public_url: None,
            when_undoable: None,
            undo: UndoLimits::default(),
            channels: Channels::default(),
            reviewer: None,
            rules: Vec::new(),
            team: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OnTimeout {
    Ask,
    Deny,
    Defer,
}

/// What to do with a destructive call when a checkpoint could restore everything that it destroys.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum WhenUndoable {
    #[default]
    Hold,
    Notify,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UndoLimits {
    /// The largest file, or folder outside a project, that is kept.
    #[serde(deserialize_with = "units::size")]
    pub per_call: u64,
    #[serde(deserialize_with = "units::size")]
    pub total: u64,
    #[serde(deserialize_with = "units::time")]
    pub keep: Duration,
}

impl UndoLimits {
    pub fn is_on(&self) -> bool {
        self.per_call > 0 && self.total > 0 && !self.keep.is_zero()
    }
}

impl Default for UndoLimits {
    fn default() -> Self {
        Self { per_call: 256 << 20, total: 2 << 30, keep: Duration::from_hours(7 * 24) }
    }
}

impl Config {
    /// The user's config, with the environment's overrides.
    pub fn load(paths: &Paths) -> Result<Self> {
        let mode = mode_variable()?;
        // Turning holdpoint off must work even when its config does not.
        let mut config = if mode == Some(Mode::Off) { Self::default() } else { Self::read(&paths.config)? };
        config.mode = mode.unwrap_or(config.mode);
        if let Some(window) = variable("HOLDPOINT_WINDOW", units::parse_time)? {
            (config.window, config.question_window) = (window, window);
        }
        config.questions = variable("HOLDPOINT_QUESTIONS", parse_switch)?.unwrap_or(config.questions);
        Ok(config)
    }

    /// Stands in for a config that cannot be read, which may have turned `keep_conversation` off.
    pub fn while_broken(paths: &Paths) -> Self {
        let in_file = || {
            let mut table: toml::Table = files::read_text(&paths.config).ok()??.parse().ok()?;
            Mode::deserialize(table.remove("mode")?).ok()
        };
        let stops_nothing =
            mode_variable().is_ok_and(|mode| mode.or_else(in_file).is_some_and(Mode::stops_nothing));
        let mode = if stops_nothing { Mode::Observe } else { Mode::Guard };
        Self { mode, keep_conversation: false, ..Self::default() }
    }

    /// Adds the team's policies. Their strict mode is not the user's: it has its own list of programs.
    pub fn with_team(mut self, team: Vec<TeamPolicy>) -> Self {
        if self.mode.stops_nothing() && team.iter().any(|policy| policy.mode.is_some()) {
            self.mode = Mode::Guard;
        }
        if self.mode == Mode::Off {
            (self.undo.total, self.mask_results, self.keep_conversation) = (0, false, false);
        }
        Self { team, ..self }
    }

    /// How long a request of this kind waits.
    pub fn window_for(&self, kind: Kind) -> Duration {
        if kind == Kind::Approval { self.window } else { self.question_window }
    }

    /// Whether agents' shell calls are jailed. The modes that stop nothing jail nothing.
    pub fn jails(&self) -> bool {
        self.jail && !self.mode.stops_nothing()
    }

    /// A project's own file. Callers use only the settings that make things stricter.
    pub fn of_project(project: &Project) -> Result<Self> {
        Self::read(&project.root.join(PROJECT_FILE))
    }

    fn read(path: &Path) -> Result<Self> {
        let Some(text) = files::read_text(path)? else { return Ok(Self::default()) };
        let names_approvers = || {
            let mut code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
            code.any(|line| line.split("approvers").skip(1).any(|after| after.trim_start().starts_with('=')))
        };
        Self::parse(path, &text)
            .map_err(|error| if names_approvers() { error.context(BrokenApprovers) } else { error })
    }

    /// `path` is for messages.
    pub fn parse(path: &Path, text: &str) -> Result<Self> {
        let parsed = toml::from_str::<Self>(text);
        let version = match &parsed {
            Ok(config) => config.version,
            Err(_) => toml::from_str::<files::Versioned>(text).map_or(VERSION, |file| file.version),
        };
        files::check_version(path, version, VERSION)?;
        let config = parsed.map_err(|error| anyhow!("{}, {}", path.display(), toml_error(text, &error)))?;
        Rule::check_all(&config.rules).with_context(|| path.display().to_string())?;
        Ok(config)
    }
}

fn mode_variable() -> Result<Option<Mode>> {
    variable("HOLDPOINT_MODE", |text| Ok(Mode::deserialize(toml::Value::from(text))?))
}

fn variable<T>(name: &str, parse: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
    platform::variable(name)
        .map(|value| parse(&value.to_string_lossy()).with_context(|| format!("bad {name}")))
        .transpose()
}

fn parse_switch(text: &str) -> Result<bool> {
    match text {
        "1" | "true" => Ok(true),
        "0" | "false" => Ok(false),
        _ => bail!("{text:?} is neither 0 nor 1"),
    }
}
