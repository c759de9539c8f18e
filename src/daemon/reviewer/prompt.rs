//! Writes the reviewer's prompt for one request.
//!
//! It has two parts. The ledger lists what the person typed in the session, which the model may trust. The call
//! is the agent's, and is fenced off as untrusted. Both are masked, and cut to fit a small model's context.

use anyhow::Result;
use serde_json::json;

use crate::model::{Asked, Decided, Decider, Decision, Request, Secrets, text};
use crate::state::ledger::{self, Instruction};
use crate::state::{self, Paths, env_files};

pub const INSTRUCTIONS: &str = include_str!("instructions.txt");

/// In characters. Together they suit a context of 16,000 tokens.
const LONGEST_LEDGER: usize = 24_000;
const LONGEST_CALL: usize = 16_000;

pub struct Prompt {
    pub text: String,
    /// Nothing had to be left out, so an approval would be of what really runs.
    pub is_whole: bool,
}

/// `earlier` holds recent requests of any session.
pub fn write(paths: &Paths, request: &Request, earlier: &[Request]) -> Result<Prompt> {
    let secrets = env_files::secrets(request.asked.project_root.as_deref());
    let mut ledger = ledger::read(paths, &request.asked.session)?;
    ledger.extend(
        earlier
            .iter()
            .filter(|earlier| earlier.asked.session == request.asked.session)
            .filter_map(instruction_in),
    );
    ledger.sort_by_key(|instruction| instruction.at);

    // The latest instructions count most, so the oldest are left out first.
    let (mut lines, mut room) = (Vec::new(), LONGEST_LEDGER);
    for (index, instruction) in ledger.iter().enumerate().rev() {
        let line = format!("{}. {}", index + 1, json!(secrets.mask(&instruction.text)));
        let Some(left) = room.checked_sub(line.chars().count()) else { break };
        lines.insert(0, line);
        room = left;
    }
    let left_out = ledger.len() - lines.len();
    if left_out > 0 {
        lines.insert(0, format!("({left_out} earlier entries did not fit.)"));
    } else if lines.is_empty() {
        lines.push("(Nothing is recorded.)".to_owned());
    }

    let Asked { tool, input, cwd, effects, reason, undo, .. } = &request.asked;
    let call = json!({"tool": tool, "input": input, "folder": cwd, "effects": effects, "held_by": reason, "undo": undo});
    let call = text::escape_hidden(&format!("{:#}", secrets.mask_json(&call)));
    let shown = text::clip(&call, LONGEST_CALL);
    // The agent cannot guess this, so it cannot write the end of its own section.
    let fence = state::random_text(12)?;
    let text =
        format!("LEDGER\n{}\n\nUNTRUSTED {fence}\n{shown}\nEND OF UNTRUSTED {fence}", lines.join("\n"));
    let hides_code = request
        .asked
        .command
        .as_ref()
        .is_some_and(|command| Secrets::hid_code(command, &secrets.mask(command)));
    Ok(Prompt { text, is_whole: left_out == 0 && shown == call && !hides_code })
}

/// What a person typed while deciding a request. Titles and labels are the agent's words, and stay out.
fn instruction_in(request: &Request) -> Option<Instruction> {
    let by_person = |decided: &&Decided| matches!(decided.by, Decider::Person { .. } | Decider::Terminal);
    // A copy says whatever its machine likes.
    let decided = request.state.last_decided().filter(|_| request.asked.machine.is_none());
    let Decided { decision, at, .. } = decided.filter(by_person)?;
    let effects =
        request.asked.effects.iter().map(|effect| effect.id.as_str()).collect::<Vec<_>>().join(", ");
    let what = if effects.is_empty() {
        format!("one {}", request.asked.kind)
    } else {
        format!("one call ({effects})")
    };
    let text = match decision {
        Decision::Deny { reason } => format!("[Denied {what}] {}", reason.as_deref().unwrap_or_default()),
        Decision::Approve { note: Some(note), .. } => format!("[Approved {what}] {note}"),
        Decision::Answer { answers } => {
            let typed: Vec<&str> = answers.iter().filter_map(|answer| answer.text.as_deref()).collect();
            (!typed.is_empty()).then(|| format!("[Answered a question] {}", typed.join("; ")))?
        }
        _ => return None,
    };
    Some(Instruction { at: *at, text })
}
