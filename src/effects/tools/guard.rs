//! Commands aimed at holdpoint itself, or at the hooks that call it.

use super::builder::Builder;
use crate::effects::operation::Operation;
use crate::model::EffectId::{GuardSettings, GuardTamper, GuardUndo};
use crate::model::Opening;
use crate::shell::{Args, among, is_known};

const FOR_A_PERSON: &str = "only a person may do that, and never the agent that is being guarded";

pub fn holdpoint(out: &mut Builder, words: &[String]) {
    let args = Args::parse(words, "--read --write");
    let asks_help = words.iter().take(3).enumerate().any(|(at, word)| {
        among("-h --help", word) && words.iter().take(at).all(|before| !before.starts_with('-'))
    });
    let tampers = match args.operands.as_slice() {
        _ if asks_help => false,
        // It would start a daemon that takes decisions from there.
        _ if out.command.environment.iter().any(|(name, _)| name == "HOLDPOINT_JOIN") => true,
        ["jail", ..] => return widen(out, &args),
        ["grants", action, ..] => among("add revoke follow", action) || !is_known(action),
        ["channel" | "machines" | "people", action, ..] => among("add remove", action) || !is_known(action),
        ["policy", action, ..] => among("set remove", action) || !is_known(action),
        ["daemon", action, ..] => among("stop run detach", action) || !is_known(action),
        ["undo", ..] => return undo(out, words),
        [verb, ..] => {
            among(
                "approve deny answer release stop-asking tell stop join leave hub watch inbox uninstall",
                verb,
            ) || !is_known(verb)
        }
        [] => false,
    };
    if tampers {
        let named: Vec<_> = args.operands.iter().take(2).copied().collect();
        out.act(GuardTamper, "Run", &format!("holdpoint {}", named.join(" ")), FOR_A_PERSON);
    } else if args.first() == Some("install") && !asks_help && !args.has("--dry-run") {
        out.act(GuardSettings, "Change", "holdpoint's hook entries", "they decide what is guarded");
    }
}

/// An agent may ask to undo. With nothing to act on, the command only lists what can be undone.
fn undo(out: &mut Builder, words: &[String]) {
    let what: Vec<&str> =
        words.iter().map(String::as_str).filter(|word| !among("undo --json", word)).collect();
    if !what.is_empty() {
        out.act(GuardUndo, "Undo", &what.join(" "), "it puts files back as they were before");
    }
}

fn widen(out: &mut Builder, args: &Args) {
    for (option, opening) in [("--read", Opening::Read), ("--write", Opening::Write)] {
        args.values(option).for_each(|path| out.push(Operation::Widen { path: path.to_owned(), opening }));
    }
}

/// What any program may do to holdpoint: reach into its state, remove it, or start an unguarded agent.
pub fn watch(out: &mut Builder, program: &str, words: &[String]) {
    let only_mentions = among("echo printf grep rg git gh holdpoint test [", program);
    if !only_mentions
        && out.location.remote.is_none()
        && let Some(word) = words.iter().find(|word| out.context.is_state_path(word))
    {
        out.act(GuardTamper, "Reach into", word, "holdpoint keeps its requests, grants and tokens there");
    }
    // Typed into another terminal, a command would not even be the agent's own process.
    if among("tmux screen", program) && words.iter().any(|word| among("send-keys send stuff", word)) {
        words.iter().filter(|word| word.contains("holdpoint ")).for_each(|line| out.shell(line.clone()));
    }
    let has = |wanted: &str| words.iter().any(|word| among(wanted, word));
    let names_us = || words.iter().any(|word| word.split('@').next() == Some("holdpoint"));
    if among("cargo brew npm claude", program) && has("uninstall remove disable") && names_us() {
        out.act(GuardTamper, "Uninstall", "holdpoint", FOR_A_PERSON);
    } else if among("claude codex gemini copilot droid opencode pi", program) && starts_unguarded(out, words)
    {
        out.act(
            GuardSettings,
            "Start",
            &format!("{program} with its hooks off"),
            "nothing would guard that agent",
        );
    }
}

fn starts_unguarded(out: &Builder, words: &[String]) -> bool {
    let args = Args::parse(words, "--settings --setting-sources --disable -c --config");
    let moves_settings = "CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME COPILOT_HOME FACTORY_HOME_OVERRIDE \
        XDG_CONFIG_HOME OPENCODE_PURE PI_CODING_AGENT_DIR \
        CLAUDE_CODE_SIMPLE HOLDPOINT_MODE HOLDPOINT_HOME HOLDPOINT_JOIN";
    let starts = !args.has("--help -h --version -v");
    starts
        && (args.has("--bare --safe-mode --ignore-user-config --pure --no-extensions --agent-dir")
            || words.iter().any(|word| word == "-ne")
            || args.value("--setting-sources").is_some_and(|sources| !sources.contains("user"))
            || args
                .values("--settings --disable -c --config")
                .any(|value| value.to_lowercase().contains("hooks"))
            || out.command.environment.iter().any(|(name, _)| among(moves_settings, name)))
}
