//! `holdpoint check`: judges one call as the hook would and explains the verdict, without storing anything.

use std::env;

use anyhow::{Context, Result, bail};
use console::style;
use serde::Serialize;

use super::print;
use crate::client::team_policy;
use crate::hook::{Judge, input};
use crate::host::{self, HookEvent, Payload};
use crate::model::{Call, Effect, Json, Kind, Mode, Verdict};
use crate::policy::{Basis, Finding, Judgement};
use crate::state::config::Config;
use crate::state::{Paths, join, tool_files};
use crate::toolfile::Library;

#[derive(clap::Args)]
pub struct Args {
    /// A shell command, in quotes, as if run in this folder. Without it, a hook event is read from stdin
    command: Option<String>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Explanation {
    verdict: Verdict,
    /// The deciding rule.
    reason: String,
    mode: Mode,
    /// The people who alone can approve the call.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    approvers: Vec<String>,
    /// A team's policy stops the call, so the verdict counts in every mode.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    by_team: bool,
    effects: Vec<Effect>,
    parts: Vec<PartExplanation>,
}

#[derive(Serialize)]
struct PartExplanation {
    text: String,
    verdict: Verdict,
    reason: Option<String>,
    effects: Vec<Effect>,
    /// Where its scripts could not be followed, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_followed: Vec<String>,
}

pub fn run(paths: &Paths, args: &Args) -> Result<()> {
    let config = Config::load(paths)?.with_team(team_policy::current(paths)?);
    let json = match &args.command {
        Some(command) => {
            let here = env::current_dir().context("the current folder no longer exists")?;
            Json::from(&host::default().sample(command, &here))
        }
        None => input::read()?,
    };
    let (HookEvent::Call(mut call, _) | HookEvent::Prompt { mut call, .. }) =
        Payload::new(json, None, None).decode()?
    else {
        bail!("this payload is not about a call that is yet to run; give a PreToolUse payload");
    };
    let judge = Judge::new(paths, &config, &mut call.origin);
    let tools = tool_files::library(paths, judge.project.as_ref());
    let judgement = if args.command.is_some() { judge.hypothetical() } else { judge }.judge(&call)?;
    let explanation = explain(&config, &tools, &call, &judgement);
    if args.json {
        return print::json(&explanation);
    }
    print_parts(&call, &explanation);
    let observed = if config.mode == Mode::Observe && !judgement.by_team {
        " (observe mode: recorded, not stopped)"
    } else {
        ""
    };
    say!(
        "\nVerdict: {}, {}{observed}",
        print::verdict(explanation.verdict),
        print::line(&explanation.reason)
    );
    if !explanation.approvers.is_empty() {
        let denied = if join::has_hub(paths) {
            ""
        } else {
            " This machine has joined none, so the call would be denied."
        };
        say!("Only {} can approve it, on the hub.{denied}", explanation.approvers.join(" or "));
    }
    if judgement.by_team && config.mode.stops_nothing() {
        say!("The team's policy applies in every mode.");
    }
    Ok(())
}

fn print_parts(call: &Call, Explanation { verdict, parts, .. }: &Explanation) {
    if parts.is_empty() {
        say!("{:<5}  {}", print::verdict(*verdict), print::line(call.summary()));
    }
    for (index, part) in parts.iter().enumerate() {
        // What a project's tool file adds to a command is judged as a second part, with the same text.
        let is_repeated =
            parts.get(index + 1).is_some_and(|next| next.text == part.text && next.verdict.stops());
        if is_repeated && part.reason.is_none() && part.not_followed.is_empty() {
            continue;
        }
        let reason =
            part.reason.as_ref().map(|reason| format!("  ({})", print::line(reason))).unwrap_or_default();
        say!("{:<5}  {}{}", print::verdict(part.verdict), print::line(&part.text), style(reason).dim());
        part.effects.iter().for_each(|effect| say!("         {} {}", style("•").red(), print::line(effect)));
        for note in &part.not_followed {
            say!("         {}", style(format!("not followed: {}", print::line(note))).dim());
        }
    }
}

fn explain(config: &Config, tools: &Library, call: &Call, judgement: &Judgement) -> Explanation {
    let (verdict, reason) = match call.kind() {
        _ if config.mode == Mode::Off && !judgement.by_team => {
            (Verdict::Pass, "the mode is `off`".to_owned())
        }
        Kind::Question if !config.questions => {
            (Verdict::Pass, "questions are left to the terminal".to_owned())
        }
        kind @ (Kind::Question | Kind::Plan) => {
            (Verdict::Hold, format!("a {kind} always waits for a person"))
        }
        Kind::Approval => (judgement.verdict, unseen(judgement, tools).unwrap_or_else(|| judgement.reason())),
    };
    let part = |findings: &[Finding]| {
        let strictest = findings.iter().rev().max_by_key(|finding| finding.verdict)?;
        let part = &judgement.parts[strictest.part];
        Some(PartExplanation {
            text: if part.text.is_empty() {
                format!("{} {}", call.tool, call.summary())
            } else {
                part.text.clone()
            },
            verdict: strictest.verdict,
            reason: (strictest.basis != Basis::Nothing).then(|| judgement.reason_of(strictest)),
            effects: part.effects.clone(),
            not_followed: part.not_followed.clone(),
        })
    };
    let parts = judgement.findings.chunk_by(|a, b| a.part == b.part).filter_map(part).collect();
    let approvers = if verdict == Verdict::Hold { judgement.approvers.clone() } else { Vec::new() };
    Explanation {
        verdict,
        reason,
        mode: config.mode,
        approvers,
        by_team: judgement.by_team,
        effects: judgement.effects(),
        parts,
    }
}

/// The reason for a pass, where the call runs programs or scripts that holdpoint cannot look into.
fn unseen(judgement: &Judgement, tools: &Library) -> Option<String> {
    let (mut names, mut are_all_known) = (Vec::new(), true);
    for part in &judgement.parts {
        let Some(name) = part.unseen.as_ref().or((!part.not_followed.is_empty()).then_some(&part.text))
        else {
            continue;
        };
        are_all_known &= part.not_followed.is_empty() && tools.knows(name);
        let name = format!("`{name}`");
        names.extend((!names.contains(&name)).then_some(name));
    }
    let is_by_default = judgement.findings.iter().all(|finding| finding.basis == Basis::Nothing);
    (is_by_default && !names.is_empty()).then(|| match (names.join(", "), are_all_known) {
        (names, true) => {
            format!("no loss was seen: holdpoint knows the destructive commands of {names}, though not all that the others do")
        }
        (names, false) => format!("no loss was seen, but holdpoint cannot see all that is done by {names}"),
    })
}
