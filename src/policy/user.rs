//! The verdict of the user's own rules, grants and mode, which a project or a team can only tighten.

use std::path::Path;

use super::judgement::Basis;
use super::matching::{self, Roots};
use super::programs::{self, does_no_more};
use super::projects::ProjectPolicy;
use super::subjects::{exact_subject, program_of, subject_of};
use crate::model::{
    Action, Call, Effect, EffectId, Grant, GrantContext, Mode, Part, Rule, Subject, TeamPolicy, Verdict,
};

/// Everything that bears on a verdict, apart from the call.
#[derive(Clone, Copy)]
pub struct Policy<'a> {
    pub mode: Mode,
    pub rules: &'a [Rule],
    /// That of the call's project, and those of other projects that its parts reach into.
    pub projects: &'a [ProjectPolicy],
    pub team: &'a [TeamPolicy],
    /// More programs that strict mode lets through.
    pub programs: &'a [String],
    pub grants: &'a [Grant],
    pub place: &'a GrantContext,
    pub project: Option<&'a Path>,
    pub home: Option<&'a Path>,
}

impl<'a> Policy<'a> {
    pub(super) fn roots(&self) -> Roots<'a> {
        Roots { project: self.project, home: self.home }
    }

    pub(super) fn is_own(&self, project: &ProjectPolicy) -> bool {
        self.project == Some(&project.root)
    }

    pub(super) fn users_verdict(
        &self,
        call: &Call,
        part: &Part,
        effect: Option<&Effect>,
    ) -> (Verdict, Basis) {
        let mut rules =
            self.rules.iter().rev().filter(|rule| matching::matches(rule, call, part, effect, self.roots()));
        let by_rule = |rule: &Rule| {
            let covers_all = match rule.tool {
                // The rule was written for whatever the script did then.
                _ if effect.is_some_and(|effect| effect.origin.is_some()) => false,
                Some(_) => !(part.redirects && matching::is_for_command(rule)),
                None => does_no_more(call, part),
            };
            let verdict =
                if rule.action == Verdict::Allow && !covers_all { Verdict::Pass } else { rule.action };
            (verdict, Basis::rule("rule", rule))
        };
        let Some(effect) = effect else {
            return rules.next().map_or_else(|| self.without_effect(call, part), by_rule);
        };
        let built_in = |verdict| (verdict, Basis::BuiltIn(effect.id));
        if effect.id == EffectId::GuardTamper {
            return built_in(Verdict::Deny);
        }
        if effect.id.is_denied() {
            let naming =
                rules.find(|rule| rule.effect.as_ref().is_some_and(|pattern| pattern.names(effect.id)));
            return naming.map_or(built_in(Verdict::Deny), by_rule);
        }
        // Allowing a command is not allowing it out of the jail.
        let fits =
            |rule: &&Rule| effect.id != EffectId::JailWiden || rule.action.stops() || rule.effect.is_some();
        if let Some(rule) = rules.find(fits) {
            return by_rule(rule);
        }
        match self.grant_for(part, effect) {
            // The grant lifts the hold, but vouches for nothing else that the part does.
            Some(grant) if !does_no_more(call, part) => (Verdict::Pass, grant),
            Some(grant) => (Verdict::Allow, grant),
            None => built_in(Verdict::Hold),
        }
    }

    pub(super) fn grant_for(&self, part: &Part, effect: &Effect) -> Option<Basis> {
        // A grant that was stored with the command's folder still covers it there.
        let subjects = [subject_of(part, effect), exact_subject(part, effect)];
        subjects.into_iter().flatten().find_map(|subject| self.granted(&[subject]))
    }

    fn without_effect(&self, call: &Call, part: &Part) -> (Verdict, Basis) {
        let granted = self.subjects(call, part).and_then(|subjects| self.granted(&subjects));
        if let Some(grant) = granted {
            return (if part.redirects { Verdict::Pass } else { Verdict::Allow }, grant);
        }
        let mut projects = self.projects.iter().filter(|project| project.strict);
        let strict_project = projects.find(|project| self.is_own(project) || project.is_folder_of(part));
        let held = match (self.mode, strict_project) {
            (Mode::Strict, _) => self.strict_hold(call, part, None),
            // A project that is strict by itself does not hold the reading of its own files.
            (_, Some(project)) => self.strict_hold(call, part, Some(&project.root)),
            (_, None) => None,
        };
        held.map_or((Verdict::Pass, Basis::Nothing), |basis| (Verdict::Hold, basis))
    }

    /// Why strict mode would hold a part. Reading in `open` is no reason.
    pub(super) fn strict_hold(&self, call: &Call, part: &Part, open: Option<&Path>) -> Option<Basis> {
        let runs = matches!(call.action, Action::Shell { .. }) && !part.read_only;
        let has_grant = |subject: &Subject| self.granted(std::slice::from_ref(subject)).is_some();
        if runs
            && !programs::is_listed(part, self.programs)
            && !program_of(part).is_some_and(|p| has_grant(&p))
        {
            return Some(Basis::UnlistedProgram);
        }
        let is_open = |subject: &Subject| matches!((subject, open), (Subject::Folder { folder }, Some(open)) if folder.starts_with(open));
        let is_fine = self.reads_outside(part).iter().all(|subject| is_open(subject) || has_grant(subject));
        (!is_fine).then_some(Basis::ReadOutside)
    }

    /// The grants that would cover a part with no effect: none for one that only reads in the
    /// project, and `None` if no grant could.
    pub fn subjects(&self, call: &Call, part: &Part) -> Option<Vec<Subject>> {
        let mut subjects = self.reads_outside(part);
        match call.action {
            Action::Shell { .. } if !part.read_only => subjects.push(program_of(part)?),
            Action::Shell { .. } | Action::Read(_) | Action::Search { .. } => {}
            _ => return None,
        }
        Some(subjects)
    }

    /// Every subject for which a grant would bear on a part with no effect.
    pub fn wanted(&self, part: &Part) -> Vec<Subject> {
        self.reads_outside(part).into_iter().chain(program_of(part).filter(|_| !part.read_only)).collect()
    }

    pub fn reads_outside(&self, part: &Part) -> Vec<Subject> {
        let inside = |path: &Path| self.project.is_some_and(|root| path.starts_with(root));
        let outside = part.reads.iter().filter(|path| !inside(path) && !path.starts_with("/dev"));
        outside.map(|path| Subject::Folder { folder: path.clone() }).collect()
    }

    /// One of the grants that between them cover all of `subjects`, if there are any of either.
    fn granted(&self, subjects: &[Subject]) -> Option<Basis> {
        let covering = |subject| self.grants.iter().find(|grant| grant.covers(subject, self.place));
        let grants: Vec<&Grant> = subjects.iter().map(covering).collect::<Option<_>>()?;
        grants.last().map(|grant| Basis::Grant(grant.id.clone()))
    }
}
