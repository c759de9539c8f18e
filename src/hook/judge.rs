//! [`Judge`] works out a call's effects and its verdict. The hook, `check`, `replay` and `doctor` all use it.
//!
//! `policy` does no I/O, so this file loads what it needs: the project, the project's rules, the tool files
//! and the grants.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::env;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use super::following;
use super::jail::review;
use crate::checkpoint::Author;
use crate::model::{
    Action, Call, Grant, GrantContext, Kind, Mode, Origin, Part, Project, Rule, ShellLanguage, TeamPolicy,
    Verdict,
};
use crate::policy::{Judgement, Policy, ProjectPolicy};
use crate::state::config::{Config, WhenUndoable};
use crate::state::{self, Paths, env_files, grants, remotes, tool_files};
use crate::{effects, host, shell};

pub struct Judge<'a> {
    paths: &'a Paths,
    config: &'a Config,
    /// The config's, unless it has been read again since.
    pub(super) team: Cow<'a, [TeamPolicy]>,
    context: effects::Context,
    /// The call belongs to no running session, whose jail could be looked at.
    hypothetical: bool,
    /// Set in the hook: the folder that the agent was started in, as far as its host says.
    started_in: Option<PathBuf>,
    pub project: Option<Project>,
    place: GrantContext,
    /// The same with its remote, once a call has needed that.
    place_with_remote: OnceCell<GrantContext>,
}

/// A judgement as far as the files could be read.
pub(super) struct Assessment {
    pub judgement: Judgement,
    /// Why a project's file, a tool file or the grants could not be read.
    pub unread: Option<anyhow::Error>,
}

impl Assessment {
    /// None of those files can lift a deny, so breaking one must not soften it.
    pub fn into_result(self) -> Result<Judgement> {
        self.unread.filter(|_| self.judgement.verdict != Verdict::Deny).map_or(Ok(self.judgement), Err)
    }
}

fn project_policy(project: &Project) -> Result<ProjectPolicy> {
    let Config { rules, mode, .. } = Config::of_project(project)?;
    Ok(ProjectPolicy { root: project.root.clone(), rules, strict: mode == Mode::Strict })
}

/// The parts of a call that does nothing but read, and `None` for any other.
pub(super) fn parts_of_read(paths: &Paths, config: &Config, mut call: Call) -> Option<Vec<Part>> {
    let judge = Judge::new(paths, config, &mut call.origin);
    judge
        .parts(&call)
        .ok()
        .filter(|parts| !following::may_matter(parts) && judge.context.tools.check().is_ok())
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
        let place = GrantContext {
            session: Some(origin.session.clone()).filter(|session| !session.is_empty()),
            turn: origin.turn.clone(),
            ..project.clone().filter(|_| has_cwd).map(state::project::grant_context).unwrap_or_default()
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
            authorship: Rc::new(Author::new(paths, &origin.session)),
            tools: tool_files::library(paths, project.as_ref()).into(),
        };
        Self {
            paths,
            config,
            team: Cow::Borrowed(&config.team),
            context,
            hypothetical: false,
            started_in: None,
            project,
            place,
            place_with_remote: OnceCell::new(),
        }
    }

    pub fn place(&self) -> &GrantContext {
        self.place_with_remote.get().unwrap_or(&self.place)
    }

    /// For the hook, which alone may pin a project's remote and wait for the hub.
    pub(super) fn following(self, origin: &Origin) -> Self {
        Self { started_in: origin.workspace.clone().or(origin.cwd.clone()), ..self }
    }

    /// For a call that no agent is making. It is judged as in a session whose jail works.
    pub fn hypothetical(self) -> Self {
        Self { hypothetical: true, ..self }
    }

    /// For a past call whose folder is gone, and with it any sign of where its project began.
    pub fn with_fallback_project(mut self, project: Project) -> Self {
        self.context.project.get_or_insert_with(|| project.root.clone());
        self.project.get_or_insert(project);
        self
    }

    pub fn judge(&self, call: &Call) -> Result<Judgement> {
        self.assess(call, self.parts(call)?, self.own_file(call)).into_result()
    }

    /// The file of the call's project. Questions and plans come before any policy.
    pub(super) fn own_file(&self, call: &Call) -> Option<Result<ProjectPolicy>> {
        self.project.as_ref().filter(|_| call.kind() == Kind::Approval).map(project_policy)
    }

    pub(super) fn assess(
        &self,
        call: &Call,
        parts: Vec<Part>,
        own_file: Option<Result<ProjectPolicy>>,
    ) -> Assessment {
        let (projects, read) = self.project_policies(own_file, &parts);
        let grants = match read {
            _ if parts.is_empty() => Ok(Vec::new()),
            read => read.and_then(|()| self.context.tools.check()).and_then(|()| self.grants_for(&parts)),
        };
        let judgement = self.decide(call, parts, &projects, grants.as_deref().unwrap_or_default());
        Assessment { judgement, unread: grants.err() }
    }

    /// For checking an approval, whose own grant must not hide that more is now at stake.
    pub fn judge_without_grants(&self, call: &Call) -> Result<Judgement> {
        let parts = self.parts(call)?;
        let (projects, read) = self.project_policies(self.own_file(call), &parts);
        let judgement = self.decide(call, parts, &projects, &[]);
        Assessment { judgement, unread: read.and_then(|()| self.context.tools.check()).err() }.into_result()
    }

    /// The verdict that a judged call would get with these rules after the user's own.
    pub fn verdict_with(&self, added: Vec<Rule>, call: &Call, judgement: &Judgement) -> Verdict {
        let rules = [self.config.rules.clone(), added].concat();
        let (projects, _) = self.project_policies(self.own_file(call), &judgement.parts);
        let grants = self.grants_for(&judgement.parts).unwrap_or_default();
        let policy = Policy { rules: &rules, projects: &projects, ..self.policy(&grants) };
        policy.judge(call, judgement.parts.clone()).verdict
    }

    pub fn matches(&self, rule: &Rule, call: &Call) -> Result<bool> {
        Ok(self.policy(&[]).matches(rule, call, &self.parts(call)?))
    }

    /// The user's choice, unless the project's is stricter.
    pub fn when_undoable(&self) -> WhenUndoable {
        let of_project = || {
            self.project.as_ref().map_or(Ok(None), |project| Ok(Config::of_project(project)?.when_undoable))
        };
        match self.config.when_undoable.unwrap_or_default() {
            WhenUndoable::Hold => WhenUndoable::Hold,
            chosen => {
                of_project().map_or_else(|_: anyhow::Error| WhenUndoable::Hold, |own| own.unwrap_or(chosen))
            }
        }
    }

    /// The user's policy and the team's, without any project's.
    pub fn policy<'p>(&'p self, grants: &'p [Grant]) -> Policy<'p> {
        Policy {
            mode: self.config.mode,
            rules: &self.config.rules,
            projects: &[],
            team: &self.team,
            programs: &self.config.programs,
            grants,
            place: self.place(),
            project: self.context.project.as_deref(),
            home: self.context.home.as_deref(),
        }
    }

    fn decide(
        &self,
        call: &Call,
        parts: Vec<Part>,
        projects: &[ProjectPolicy],
        grants: &[Grant],
    ) -> Judgement {
        let mut judgement = Policy { projects, ..self.policy(grants) }.judge(call, parts);
        if !self.hypothetical {
            review::check(self.paths, self.config, call, &mut judgement);
        }
        judgement
    }

    /// The files of the call's project and of the others that it touches, and why one cannot be read.
    fn project_policies(
        &self,
        own_file: Option<Result<ProjectPolicy>>,
        parts: &[Part],
    ) -> (Vec<ProjectPolicy>, Result<()>) {
        let (mut policies, mut read) = (Vec::new(), Ok(()));
        let paths = parts.iter().flat_map(Part::paths);
        let others =
            state::project::others_with_rules(paths, self.project.as_ref(), self.paths.home.as_deref());
        for policy in
            own_file.filter(|_| !parts.is_empty()).into_iter().chain(others.iter().map(project_policy))
        {
            match policy {
                Ok(policy) => policies.push(policy),
                Err(error) => read = Err(error),
            }
        }
        (policies, read)
    }

    /// Questions and plans have none: they come before any policy.
    pub(super) fn parts(&self, call: &Call) -> Result<Vec<Part>> {
        if let Action::Shell { command, language: ShellLanguage::Posix, .. } = &call.action {
            shell::check_limits(command)?;
        }
        Ok(if call.kind() == Kind::Approval { effects::of(call, &self.context) } else { Vec::new() })
    }

    fn grants_for(&self, parts: &[Part]) -> Result<Vec<Grant>> {
        if following::may_matter(parts) {
            self.place_with_remote.get_or_init(|| {
                if let Some(folder) = self.started_in.as_ref() {
                    following::catch_up(self.paths, folder);
                }
                remotes::with_remote(self.paths, &self.place)
            });
        }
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
