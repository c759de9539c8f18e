//! Gathers what `effects` and `policy` need, and runs them. The hook, `check`, `replay` and `doctor`
//! all judge through this.

use std::env;
use std::path::PathBuf;

use anyhow::{Result, anyhow};

use crate::model::{Call, Grant, Kind, Mode, Origin, Part, Place, Project, Rule, Verdict};
use crate::policy::{Judgement, Policy};
use crate::state::config::Config;
use crate::state::{self, Paths, env_files, grants, tool_files};
use crate::{effects, host, shell};

pub struct Judge<'a> {
    paths: &'a Paths,
    config: &'a Config,
    context: effects::Context,
    /// The project's own `.holdpoint.toml`, or why it cannot be read.
    tightening: Result<Config>,
    /// The call belongs to no running session, whose jail could be looked at.
    hypothetical: bool,
    pub project: Option<Project>,
    pub place: Place,
}

impl<'a> Judge<'a> {
    /// A call with no `cwd` is judged in this process's folder, but gets no grants of that project.
    pub fn new(paths: &'a Paths, config: &'a Config, origin: &mut Origin) -> Self {
        let home = paths.home.clone();
        let has_cwd = origin.cwd.is_some();
        origin.cwd = origin.cwd.take().or_else(|| env::current_dir().ok());
        let cwd = origin.cwd.as_deref();
        let project =
            cwd.and_then(|cwd| state::project::find(cwd, origin.workspace.as_deref(), home.as_deref()));
        let place = Place {
            session: Some(origin.session.clone()).filter(|session| !session.is_empty()),
            turn: origin.turn.clone(),
            ..project.clone().filter(|_| has_cwd).map(state::project::place).unwrap_or_default()
        };
        let context = effects::Context {
            host_folders: home.iter().flat_map(|home| host::setups(home)).map(|setup| setup.folder).collect(),
            home,
            project: project.as_ref().map(|project| project.root.clone()),
            temp: env::var_os("TMPDIR").map(PathBuf::from),
            state: paths.state.clone(),
            config: paths.config.clone(),
            binary: Paths::binary().ok(),
            secrets: env_files::secrets,
            authorship: std::rc::Rc::new(BirthTimes(origin.transcript.clone())),
            tools: tool_files::library(paths, project.as_ref()).into(),
        };
        let tightening = project.as_ref().map_or_else(|| Ok(Config::default()), Config::of_project);
        Self { paths, config, context, tightening, hypothetical: false, project, place }
    }

    /// For a call that no agent is making. It is judged as in a session whose jail works.
    pub fn hypothetical(self) -> Self {
        Self { hypothetical: true, ..self }
    }

    pub fn judge(&self, call: &Call) -> Result<Judgement> {
        let parts = self.parts(call)?;
        let grants = match &self.tightening {
            _ if parts.is_empty() => Ok(Vec::new()),
            Ok(_) => self.context.tools.check().and_then(|()| self.grants_for(&parts)),
            Err(error) => Err(anyhow!("{error:#}")),
        };
        match grants {
            Ok(grants) => Ok(self.decide(call, parts, &grants)),
            // Neither grants nor a project can lift a deny, so breaking their files must not soften one.
            Err(error) => Some(self.decide(call, parts, &[]))
                .filter(|judgement| judgement.verdict == Verdict::Deny)
                .ok_or(error),
        }
    }

    /// For checking an approval, whose own grant must not hide that more is now at stake.
    pub fn judge_without_grants(&self, call: &Call) -> Result<Judgement> {
        Ok(self.decide(call, self.parts(call)?, &[]))
    }

    pub fn matches(&self, rule: &Rule, call: &Call) -> Result<bool> {
        Ok(self.policy(&[]).matches(rule, call, &self.parts(call)?))
    }

    pub fn policy<'p>(&'p self, grants: &'p [Grant]) -> Policy<'p> {
        let tightening = self.tightening.as_ref().ok();
        let is_strict = tightening.is_some_and(|project| project.mode == Mode::Strict);
        Policy {
            mode: if is_strict { Mode::Strict } else { self.config.mode },
            rules: &self.config.rules,
            project_rules: tightening.map_or(&[], |project| &project.rules),
            programs: &self.config.programs,
            grants,
            place: &self.place,
            project: self.context.project.as_deref(),
            home: self.context.home.as_deref(),
        }
    }

    fn decide(&self, call: &Call, parts: Vec<Part>, grants: &[Grant]) -> Judgement {
        let mut judgement = self.policy(grants).judge(call, parts);
        if !self.hypothetical {
            super::jail::review(self.paths, self.config, call, &mut judgement);
        }
        judgement
    }

    /// Questions and plans have none: they come before any policy.
    fn parts(&self, call: &Call) -> Result<Vec<Part>> {
        call.command().map(shell::check_limits).transpose()?;
        Ok(if call.kind() == Kind::Approval { effects::of(call, &self.context) } else { Vec::new() })
    }

    fn grants_for(&self, parts: &[Part]) -> Result<Vec<Grant>> {
        if parts.iter().any(|part| !part.effects.is_empty()) {
            return grants::load(self.paths);
        }
        let policy = self.policy(&[]);
        let subjects = parts.iter().flat_map(|part| policy.wanted(part));
        let mut words: Vec<String> = subjects.flat_map(|subject| subject.covering_names()).collect();
        words.sort_unstable();
        words.dedup();
        grants::load_mentioning(self.paths, &words)
    }
}

/// Authorship by file times, counted from the birth of the session's transcript.
#[derive(Debug)]
struct BirthTimes(Option<PathBuf>);

impl BirthTimes {
    fn is_later(&self, time: std::io::Result<std::time::SystemTime>) -> bool {
        let start = self.0.as_ref().and_then(|transcript| transcript.metadata().ok()?.created().ok());
        time.ok().zip(start).is_some_and(|(time, start)| time > start)
    }
}

impl crate::model::Authorship for BirthTimes {
    fn is_own(&self, path: &std::path::Path) -> bool {
        self.is_later(path.symlink_metadata().and_then(|found| found.created()))
    }

    fn is_touched(&self, path: &std::path::Path) -> bool {
        use std::os::unix::fs::MetadataExt;
        let changed = |found: std::fs::Metadata| {
            std::time::Duration::new(found.ctime() as u64, found.ctime_nsec() as u32)
        };
        self.is_later(path.symlink_metadata().map(|found| std::time::UNIX_EPOCH + changed(found)))
    }
}
