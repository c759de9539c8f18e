//! Effects, rules and grants in; a verdict, its reasons and the grants on offer out. No I/O.

mod judgement;
mod matching;
mod programs;
mod projects;
mod team;

use std::path::Path;

pub use judgement::{Basis, Finding, Judgement};
pub use programs::does_no_more;
pub use projects::ProjectPolicy;

use crate::model::{
    Action, Call, Effect, EffectId, Grant, GrantContext, Mode, Opening, Part, Rule, Subject, TeamPolicy,
    Verdict,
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

impl Policy<'_> {
    #[must_use]
    pub fn judge(&self, call: &Call, parts: Vec<Part>) -> Judgement {
        let (mut findings, mut by_team) = (Vec::new(), false);
        for (index, part) in parts.iter().enumerate() {
            let effects = (0..part.effects.len()).map(Some).chain(part.effects.is_empty().then_some(None));
            for number in effects {
                let effect = number.map(|number| &part.effects[number]);
                let mut weighed = self.weigh(call, part, effect);
                by_team |= team::tighten(self, call, part, effect, &mut weighed);
                let finding = |(verdict, basis)| Finding { part: index, effect: number, verdict, basis };
                match self.rules_with_approvers(call, part, effect) {
                    rules if rules.is_empty() || weighed.0 == Verdict::Deny => {
                        findings.push(finding(weighed))
                    }
                    rules => findings.extend(rules.into_iter().map(|basis| finding((Verdict::Hold, basis)))),
                }
            }
        }
        Judgement::new(parts, findings, by_team)
    }

    /// Whether `rule` matches any part of the call.
    pub fn matches(&self, rule: &Rule, call: &Call, parts: &[Part]) -> bool {
        parts.iter().any(|part| {
            let mut effects = part.effects.iter().map(Some).chain([None]);
            effects.any(|effect| matching::matches(rule, call, part, effect, self))
        })
    }

    /// The user's verdict, unless a project's is stricter and stops the call.
    fn weigh(&self, call: &Call, part: &Part, effect: Option<&Effect>) -> (Verdict, Basis) {
        let mut weighed = self.users_verdict(call, part, effect);
        for (project, there) in self.projects_of(part) {
            let rule = project.rules.iter().rfind(|rule| matching::matches(rule, call, part, effect, &there));
            let tightens =
                |rule: &&Rule| rule.action.stops() && rule.action >= weighed.0 && weighed.0 != Verdict::Deny;
            if let Some(rule) = rule.filter(tightens) {
                weighed = (rule.action, Basis::rule("project rule", rule));
            }
        }
        weighed
    }

    /// Each such rule that matches counts, whatever comes after it.
    fn rules_with_approvers(&self, call: &Call, part: &Part, effect: Option<&Effect>) -> Vec<Basis> {
        let of_team = self.team.iter().map(|team| (team::SOURCE, &*team.rules, *self));
        let of_projects =
            self.projects_of(part).map(|(project, there)| ("project rule", &*project.rules, there));
        let mut found = Vec::new();
        for (source, rules, policy) in of_team.chain(of_projects).chain([("rule", self.rules, *self)]) {
            let rules = rules.iter().filter(|rule| rule.has_approvers());
            let matched = rules.filter(|rule| matching::matches(rule, call, part, effect, &policy));
            found.extend(matched.map(|rule| Basis::rule(source, rule)));
        }
        found
    }

    /// The projects whose files bear on a part, each with a policy whose paths start from its root.
    fn projects_of<'p>(&'p self, part: &'p Part) -> impl Iterator<Item = (&'p ProjectPolicy, Policy<'p>)> {
        let bearing =
            self.projects.iter().filter(|project| self.is_own(project) || project.is_touched_by(part));
        bearing.map(|project| (project, Policy { project: Some(&project.root), ..*self }))
    }

    fn is_own(&self, project: &ProjectPolicy) -> bool {
        self.project == Some(&project.root)
    }

    fn users_verdict(&self, call: &Call, part: &Part, effect: Option<&Effect>) -> (Verdict, Basis) {
        let mut rules =
            self.rules.iter().rev().filter(|rule| matching::matches(rule, call, part, effect, self));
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

    fn grant_for(&self, part: &Part, effect: &Effect) -> Option<Basis> {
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
    fn strict_hold(&self, call: &Call, part: &Part, open: Option<&Path>) -> Option<Basis> {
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

/// The grant that would cover an effect, if one may.
pub fn subject_of(part: &Part, effect: &Effect) -> Option<Subject> {
    Some(match exact_subject(part, effect)? {
        Subject::Effect { effect, target } => {
            Subject::Effect { effect, target: programs::without_folder(part, &target).unwrap_or(target) }
        }
        subject => subject,
    })
}

fn exact_subject(part: &Part, effect: &Effect) -> Option<Subject> {
    let mut target = effect.canonical.clone()?;
    if let Some(origin) = effect.origin.as_ref().filter(|_| effect.id != EffectId::JailWiden) {
        target += &format!(" by {} (version {})", origin.file, part.script_digest.as_ref()?);
    }
    match effect.id {
        id if id.is_guard() || id == EffectId::ShellUnreadable => None,
        EffectId::JailWiden => {
            (effect.opens == Some(Opening::Read)).then(|| Subject::Folder { folder: target.into() })
        }
        effect => Some(Subject::Effect { effect, target }),
    }
}

fn program_of(part: &Part) -> Option<Subject> {
    let name = part.program.as_ref().filter(|_| part.plain)?;
    let program = part.subcommand.as_ref().map_or_else(|| name.clone(), |sub| format!("{name} {sub}"));
    Some(Subject::Program { program })
}
