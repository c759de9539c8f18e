//! The rule that "stop asking about this" would add to the config.
//!
//! It is as narrow as a rule can be: this very command, file or tool, and only this effect of it. It is offered
//! only if the call, judged again with it, would no longer be asked about.

use std::path::PathBuf;

use super::pending_call::PendingCall;
use crate::model::{Action, EffectId, Part, Verdict, address};
use crate::policy::{Basis, Finding};
use crate::state::config::Config;

/// As `[[rule]]` tables.
pub(super) fn of(pending: &PendingCall) -> Option<String> {
    let judgement = &pending.judgement;
    let is_ours = judgement.verdict == Verdict::Hold;
    // The host's own prompt goes away only if every part is allowed.
    let needs_rule = |finding: &&Finding| match is_ours {
        true => finding.verdict == Verdict::Hold,
        false => finding.verdict == Verdict::Pass && !judgement.parts[finding.part].read_only,
    };
    let mut tables = Vec::new();
    for finding in judgement.findings.iter().filter(needs_rule) {
        let effect = judgement.effect(finding).map(|effect| effect.id);
        // Whoever wrote a rule that holds a call should change that rule.
        if matches!(finding.basis, Basis::Rule { .. } | Basis::NotKept(_)) || effect.is_some_and(is_too_wide)
        {
            return None;
        }
        for pattern in patterns(pending, &judgement.parts[finding.part])? {
            let effect = effect.map(|id| format!("effect = \"{id}\"\n")).unwrap_or_default();
            let table =
                format!("[[rule]]\nmatch = {}\n{effect}action = \"allow\"\n", toml::Value::from(pattern));
            tables.extend((!tables.contains(&table)).then_some(table));
        }
    }
    let text = tables.join("\n");
    let rules = toml::from_str::<Config>(&text).ok().filter(|_| !tables.is_empty())?.rules;
    let verdict = pending.judge.verdict_with(rules, &pending.call, judgement);
    let works = if is_ours { !verdict.stops() } else { verdict == Verdict::Allow };
    (works && pending.secrets().mask(&text) == text).then_some(text)
}

/// Nobody can tell what such a rule would let through.
fn is_too_wide(effect: EffectId) -> bool {
    effect.is_guard() || matches!(effect, EffectId::ShellUnreadable | EffectId::JailWiden)
}

/// `None` if a name has a wildcard in it, since a pattern has no way to escape one.
fn patterns(pending: &PendingCall, part: &Part) -> Option<Vec<String>> {
    let literal = |text: &str, wildcards: &[char]| (!text.contains(wildcards)).then(|| text.to_owned());
    let of_paths = |tool: &str, paths: &[PathBuf]| {
        let pattern =
            |path: &PathBuf| Some(format!("{tool}(/{})", literal(path.to_str()?, &['*', '?', '['])?));
        paths.iter().map(pattern).collect()
    };
    let only = match &pending.call.action {
        Action::Change(_) => return of_paths("Edit", &part.writes),
        Action::Read(_) | Action::Search { .. } => return of_paths("Read", &part.reads),
        Action::Shell { .. } => format!("Bash({})", literal(part.exact_forms.first()?, &['*'])?),
        Action::Fetch(_) => format!("WebFetch(domain:{})", literal(address::host(&part.text), &['*'])?),
        _ => literal(&pending.call.tool, &['*'])?,
    };
    Some(vec![only])
}
