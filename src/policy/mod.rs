//! Effects, rules and grants in; a verdict, its reasons and the grants on offer out. No I/O.

mod judgement;
mod matching;
mod programs;
mod projects;
mod subjects;
mod team;
mod user;

pub use self::judgement::{Basis, Finding, Judgement};
use self::matching::Roots;
pub use self::programs::does_no_more;
pub use self::projects::ProjectPolicy;
pub use self::subjects::subject_of;
pub use self::user::Policy;
use crate::model::{Call, Effect, Part, Rule, Verdict};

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
            effects.any(|effect| matching::matches(rule, call, part, effect, self.roots()))
        })
    }

    /// The user's verdict, unless a project's is stricter and stops the call.
    fn weigh(&self, call: &Call, part: &Part, effect: Option<&Effect>) -> (Verdict, Basis) {
        let mut weighed = self.users_verdict(call, part, effect);
        for (project, there) in self.projects_of(part) {
            let rule = project.rules.iter().rfind(|rule| matching::matches(rule, call, part, effect, there));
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
        let of_team = self.team.iter().map(|team| (team::SOURCE, &*team.rules, self.roots()));
        let of_projects =
            self.projects_of(part).map(|(project, there)| ("project rule", &*project.rules, there));
        let mut found = Vec::new();
        for (source, rules, roots) in of_team.chain(of_projects).chain([("rule", self.rules, self.roots())]) {
            let rules = rules.iter().filter(|rule| rule.has_approvers());
            let matched = rules.filter(|rule| matching::matches(rule, call, part, effect, roots));
            found.extend(matched.map(|rule| Basis::rule(source, rule)));
        }
        found
    }

    /// The projects whose files bear on a part, each with where its paths start.
    fn projects_of<'p>(&'p self, part: &'p Part) -> impl Iterator<Item = (&'p ProjectPolicy, Roots<'p>)> {
        let bearing =
            self.projects.iter().filter(|project| self.is_own(project) || project.is_touched_by(part));
        bearing.map(|project| (project, Roots { project: Some(&project.root), home: self.home }))
    }
}
