//! What a team's policy adds to a verdict. Nothing in the user's config lifts it.

use super::judgement::Basis;
use super::matching;
use super::user::Policy;
use crate::model::{Call, Effect, EffectId, Mode, Part, Rule, TeamPolicy, Verdict};

pub const SOURCE: &str = "team rule";

/// Makes `weighed` as strict as the team wants it. Says whether the team's policy by itself stops the part.
pub fn tighten(
    policy: &Policy,
    call: &Call,
    part: &Part,
    effect: Option<&Effect>,
    weighed: &mut (Verdict, Basis),
) -> bool {
    let mut stops = false;
    for team in policy.team {
        let matches = |rule: &&Rule| matching::matches(rule, call, part, effect, policy.roots());
        match team.rules.iter().rfind(matches) {
            Some(rule) if rule.action.stops() => {
                stops = true;
                if weighed.0 != Verdict::Deny {
                    *weighed = (rule.action, Basis::rule(SOURCE, rule));
                }
            }
            // An exception to the team's other rules, and to its strict mode.
            Some(_) => {}
            None => {
                if let Some(basis) = strict_hold(policy, team, call, part, effect) {
                    stops = true;
                    if !weighed.0.stops() {
                        *weighed = (Verdict::Hold, basis);
                    }
                }
            }
        }
        stops |= team.rules.iter().filter(|rule| rule.has_approvers()).any(|rule| matches(&rule));
        // Otherwise, in a mode that stops nothing, an agent could remove the policy or the hook.
        stops |= weighed.0.stops()
            && effect
                .is_some_and(|effect| matches!(effect.id, EffectId::GuardTamper | EffectId::GuardSettings));
    }
    stops
}

/// A grant does lift it: that is a person's approval, remembered, and any person can approve this hold.
fn strict_hold(
    policy: &Policy,
    team: &TeamPolicy,
    call: &Call,
    part: &Part,
    effect: Option<&Effect>,
) -> Option<Basis> {
    if team.mode != Some(Mode::Strict)
        || effect.is_some_and(|effect| policy.grant_for(part, effect).is_some())
    {
        return None;
    }
    Some(match (Policy { programs: &team.programs, ..*policy }).strict_hold(call, part, None)? {
        Basis::UnlistedProgram => Basis::UnlistedByTeam,
        other => other,
    })
}
