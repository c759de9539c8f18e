//! [`Judge`] works out a call's effects and its verdict. The hook, `check`, `replay` and `doctor` all use it.
//!
//! `policy` does no I/O, so this file loads what it needs: the project, the project's rules, the tool files
//! and the grants.

use std::env;
use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;

use crate::checkpoint::Author;
use crate::model::{
    Action, Call, Grant, GrantContext, Kind, Mode, Origin, Part, Project, Rule, ShellLanguage, Verdict,
};
use crate::policy::{Judgement, Policy, ProjectPolicy};
use crate::state::config::{Config, WhenUndoable};
use crate::state::{self, Paths, env_files, grants, tool_files};
use crate::{effects, host, shell};

pub struct Judge<'a> {
    paths: &'a Paths,
    config: &'a Config,
    context: effects::Context,
    /// The call belongs to no running session, whose jail could be looked at.
    hypothetical: bool,
    pub project: Option<Project>,
    pub place: GrantContext,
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
        Self { paths, config, context, hypothetical: false, project, place }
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
        let parts = self.parts(call)?;
        let (projects, read) = self.project_policies(&parts);
        let grants = match read {
            _ if parts.is_empty() => Ok(Vec::new()),
            read => read.and_then(|()| self.context.tools.check()).and_then(|()| self.grants_for(&parts)),
        };
        match grants {
            Ok(grants) => Ok(self.decide(call, parts, &projects, &grants)),
            // Neither grants nor a project can lift a deny, so breaking their files must not soften one.
            Err(error) => Some(self.decide(call, parts, &projects, &[]))
                .filter(|judgement| judgement.verdict == Verdict::Deny)
                .ok_or(error),
        }
    }

    /// For checking an approval, whose own grant must not hide that more is now at stake.
    pub fn judge_without_grants(&self, call: &Call) -> Result<Judgement> {
        let parts = self.parts(call)?;
        let (projects, read) = self.project_policies(&parts);
        let judgement = self.decide(call, parts, &projects, &[]);
        let read = read.and_then(|()| self.context.tools.check());
        if judgement.verdict == Verdict::Deny { Ok(judgement) } else { read.map(|()| judgement) }
    }

    /// The verdict that a judged call would get with these rules after the user's own.
    pub fn verdict_with(&self, added: Vec<Rule>, call: &Call, judgement: &Judgement) -> Verdict {
        let rules = [self.config.rules.clone(), added].concat();
        let (projects, _) = self.project_policies(&judgement.parts);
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

    /// The user's policy, without any project's.
    pub fn policy<'p>(&'p self, grants: &'p [Grant]) -> Policy<'p> {
        Policy {
            mode: self.config.mode,
            rules: &self.config.rules,
            projects: &[],
            programs: &self.config.programs,
            grants,
            place: &self.place,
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
            super::jail::review(self.paths, self.config, call, &mut judgement);
        }
        judgement
    }

    /// The files of the call's project and of the others that it touches, and why one cannot be read.
    fn project_policies(&self, parts: &[Part]) -> (Vec<ProjectPolicy>, Result<()>) {
        let (mut policies, mut read) = (Vec::new(), Ok(()));
        let paths = parts.iter().flat_map(Part::paths);
        let others =
            state::project::others_with_rules(paths, self.project.as_ref(), self.paths.home.as_deref());
        for project in self.project.iter().filter(|_| !parts.is_empty()).cloned().chain(others) {
            match Config::of_project(&project) {
                Ok(Config { rules, mode, .. }) => {
                    policies.push(ProjectPolicy { root: project.root, rules, strict: mode == Mode::Strict });
                }
                Err(error) => read = Err(error),
            }
        }
        (policies, read)
    }

    /// Questions and plans have none: they come before any policy.
    fn parts(&self, call: &Call) -> Result<Vec<Part>> {
        if let Action::Shell { command, language: ShellLanguage::Posix, .. } = &call.action {
            shell::check_limits(command)?;
        }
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
