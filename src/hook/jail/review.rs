//! Holds a shell call that would run outside the jail.

use super::startup::{has_startup_line, uses_startup_file};
use crate::host::{self, Host};
use crate::model::{Call, Effect, EffectId, Part, Verdict};
use crate::policy::{Basis, Finding, Judgement};
use crate::state::Paths;
use crate::state::config::Config;
use crate::state::jail::SessionFolder;

/// Holds a shell call that would not be jailed in this session. A request for more access gets the error behind it.
pub fn check(paths: &Paths, config: &Config, call: &Call, judgement: &mut Judgement) {
    let can_be_jailed = || host::named(call.origin.host).ok().and_then(Host::shell).is_some();
    if !config.jails() || call.command().is_none() || !can_be_jailed() {
        return;
    }
    if !uses_startup_file(call) {
        let why = "`jail = true`, but the jail covers only the Bash tool. Run the command with that instead";
        return hold_unjailed(judgement, why);
    }
    let folder = SessionFolder::of(paths, &call.origin.session);
    if !folder.session().is_some_and(|session| has_startup_line(&folder, &session.startup_file)) {
        let why = "`jail = true`, but this session's shell does not go through the jail. Start a new session; if \
                   that does not help, run `holdpoint doctor`";
        return hold_unjailed(judgement, why);
    }
    let mut effects = judgement.parts.iter_mut().flat_map(|part| &mut part.effects);
    if let Some(effect) = effects.find(|effect| effect.id == EffectId::JailWiden)
        && let Some(failure) = folder.failure()
    {
        effect.detail += &format!("; an earlier command failed with: {failure}");
    }
}

/// The finding is added after the policy has run, so no rule or grant can lift it.
fn hold_unjailed(judgement: &mut Judgement, why: &str) {
    let effect = Effect {
        id: EffectId::JailWiden,
        verb: "Run".into(),
        target: "outside the jail".into(),
        detail: why.into(),
        title: "Run outside the jail".into(),
        origin: None,
        canonical: None,
        loses: Vec::new(),
        strands: Vec::new(),
        opens: None,
        loses_more: false,
        is_from_tool_file: false,
    };
    let (part, basis) = (judgement.parts.len(), Basis::BuiltIn(effect.id));
    judgement.parts.push(Part { effects: vec![effect], ..Part::default() });
    judgement.findings.push(Finding { part, effect: Some(0), verdict: Verdict::Hold, basis });
    judgement.verdict = judgement.verdict.max(Verdict::Hold);
}
