//! Commands aimed at holdpoint itself, or at the hooks that call it.

use std::path::Path;

use crate::effects::places::Zone;
use crate::effects::survey::Survey;
use crate::model::EffectId::{GuardSettings, GuardTamper, GuardUndo, JailWiden};
use crate::shell::{Args, among, is_known};

const FOR_A_PERSON: &str = "only a person may do that, and never the agent that is being guarded";

pub fn holdpoint(survey: &mut Survey, words: &[String]) {
    let args = Args::parse(words, "--read --write");
    let asks_help = words.iter().take(3).enumerate().any(|(at, word)| {
        among("-h --help", word) && words.iter().take(at).all(|before| !before.starts_with('-'))
    });
    let tampers = match args.operands.as_slice() {
        _ if asks_help => false,
        ["jail", ..] => return widen(survey, &args),
        ["grants", action, ..] => among("add revoke", action) || !is_known(action),
        ["channel", action, ..] => among("add remove", action) || !is_known(action),
        ["daemon", action, ..] => among("stop run detach", action) || !is_known(action),
        ["undo", ..] => return undo(survey, words),
        [verb, ..] => among("approve deny answer release watch inbox uninstall", verb) || !is_known(verb),
        [] => false,
    };
    if tampers {
        let named: Vec<_> = args.operands.iter().take(2).copied().collect();
        survey.report(GuardTamper, "Run", &format!("holdpoint {}", named.join(" ")), FOR_A_PERSON);
    } else if args.first() == Some("install") && !asks_help && !args.has("--dry-run") {
        survey.report(GuardSettings, "Change", "holdpoint's hook entries", "they decide what is guarded");
    }
}

/// An agent may ask to undo. With nothing to act on, the command only lists what can be undone.
fn undo(survey: &mut Survey, words: &[String]) {
    let what: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| !among("undo --json", word)).collect();
    if !what.is_empty() {
        survey.report(GuardUndo, "Undo", &what.join(" "), "it puts files back as they were before");
    }
}

fn widen(survey: &mut Survey, args: &Args) {
    for (option, verb) in [("--read", "Read"), ("--write", "Write")] {
        for word in args.values(option) {
            let detail = "the jail keeps that out of reach";
            match survey.local(word) {
                Some(path) if is_open(survey, verb, &path) => continue,
                Some(path) => survey.report_path(JailWiden, verb, &path, detail),
                None => survey.report(JailWiden, verb, word, detail),
            };
            // Opening a place is as grave as what could then be done there.
            survey.read(word);
            if let Some(path) = survey.local(word).filter(|_| verb == "Write") {
                survey.guard(verb, &path, true);
            }
        }
    }
}

/// Whether the jail allows that anyway. Parts of a project are read-only in it.
fn is_open(survey: &Survey, verb: &str, path: &Path) -> bool {
    let in_temp = path.starts_with("/tmp") && survey.places.in_home(path).is_none();
    in_temp || (verb == "Read" && survey.places.zone(path) == Zone::Project)
}

/// What any program may do to the gate: reach into its state, remove it, or start an unguarded agent.
pub fn watch(survey: &mut Survey, program: &str, words: &[String]) {
    let only_mentions = among("echo printf grep rg git gh holdpoint test [", program);
    if !only_mentions
        && survey.site.away.is_none()
        && let Some(word) = words.iter().find(|word| !word.contains(' ') && survey.places.names_state(word))
    {
        survey.report(
            GuardTamper,
            "Reach into",
            word,
            "holdpoint keeps its requests, grants and tokens there",
        );
    }
    // Typed into another terminal, a command would not even be the agent's own process.
    if among("tmux screen", program) && words.iter().any(|word| among("send-keys send stuff", word)) {
        survey.scripts.extend(words.iter().filter(|word| word.contains("holdpoint ")).cloned());
    }
    let has = |wanted: &str| words.iter().any(|word| among(wanted, word));
    let names_us = || words.iter().any(|word| word.split('@').next() == Some("holdpoint"));
    if among("cargo brew npm claude", program) && has("uninstall remove disable") && names_us() {
        survey.report(GuardTamper, "Uninstall", "holdpoint", FOR_A_PERSON);
    } else if among("claude codex gemini", program) && starts_unguarded(survey, words) {
        survey.report(
            GuardSettings,
            "Start",
            &format!("{program} with its hooks off"),
            "nothing would guard that agent",
        );
    }
}

fn starts_unguarded(survey: &Survey, words: &[String]) -> bool {
    let args = Args::parse(words, "--settings --setting-sources --disable -c --config");
    let moves_settings =
        "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME CLAUDE_CODE_SIMPLE HOLDPOINT_MODE HOLDPOINT_HOME";
    let starts = !args.has("--help -h --version -v");
    starts
        && (args.has("--bare --safe-mode --ignore-user-config")
            || args.value("--setting-sources").is_some_and(|sources| !sources.contains("user"))
            || args
                .values("--settings --disable -c --config")
                .any(|value| value.to_lowercase().contains("hooks"))
            || survey.command.environment.iter().any(|(name, _)| among(moves_settings, name)))
}
