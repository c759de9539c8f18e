//! The demo's last part: a call that looks harmless deletes the notes, and an undo brings them back.

use std::sync::mpsc::{Receiver, Sender};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use anyhow::Result;
use console::style;
use serde_json::json;

use super::agent::PretendAgent;
use super::events::DemoEvent;
use super::reply;
use crate::checkpoint::{self, Target, Timeline, UndoOptions};
use crate::cli::print::{self, command_line};
use crate::model::{text, units};
use crate::state::Paths;

const COMMAND: &str = "npm test";
/// How long a person at the terminal gets to undo it themselves.
const TIME_TO_UNDO: Duration = Duration::from_mins(2);

/// Returns false if the demo was interrupted.
pub fn play(
    paths: &Paths,
    agent: &PretendAgent,
    sender: Sender<DemoEvent>,
    events: &Receiver<DemoEvent>,
    json: bool,
) -> Result<bool> {
    say!("\n{}", style("Now an accident that no check of the command could foresee.").bold());
    say!(
        "The agent runs `{COMMAND}`, which looks harmless. A test deletes notes/, which was never committed."
    );
    let notes = agent.project.root.join("notes");
    let event = |name: &str| {
        let input = json!({"command": COMMAND});
        json!({"hook_event_name": name, "tool_name": "Bash", "tool_input": input, "tool_use_id": "accident"})
    };
    let before = agent.send(&event("PreToolUse"))?;
    fs::remove_dir_all(&notes)?;
    let after = agent.send(&event("PostToolUse"))?;

    let is_ours = |session: &Option<String>| session.as_ref() == Some(&agent.session);
    let Some(notice) = checkpoint::notices(paths)?.into_iter().find(|notice| is_ours(&notice.session)) else {
        let why = before["systemMessage"]
            .as_str()
            .unwrap_or("Checkpoints are turned off, by `[undo]` in the config.");
        say!("Nothing can bring the notes back. {}", print::line(why));
        return Ok(true);
    };
    if json {
        reply::print_raw("the end of the call", &after);
    } else {
        for (who, told) in [
            ("You are", &after["systemMessage"]),
            ("The model is", &after["hookSpecificOutput"]["additionalContext"]),
        ] {
            say!("\n{}", style(format!("{who} told:")).bold());
            print::quote(told.as_str().unwrap_or_default());
        }
    }

    let timeline = Timeline::open(paths)?;
    let is_undone = || Ok(timeline.entry(&notice.id)?.is_some_and(|entry| entry.undone_by.is_some()));
    let undo = command_line(&format!("undo {}", notice.id));
    if print::is_interactive() {
        say!("\nPress Undo in the inbox, or run {undo} in another terminal.");
        say!(
            "{}",
            style(format!("The demo does it on Enter, or in {}.", units::show_time(TIME_TO_UNDO))).dim()
        );
        thread::spawn(move || {
            io::stdin().read_line(&mut String::new()).map(|_| sender.send(DemoEvent::Entered))
        });
        if !wait(events, is_undone)? {
            return Ok(false);
        }
    }
    if is_undone()? {
        say!("\nUndone.");
    } else {
        say!("\n$ {undo}");
        say!("{}", print::line(timeline.undo(&Target::Entry(notice.id.clone()), &UndoOptions::default())?));
    }
    say!("{}", style("notes/ideas.md now reads:").bold());
    print::quote(&text::clip(&fs::read_to_string(notes.join("ideas.md"))?, 1000));
    Ok(true)
}

/// Waits for the person to undo it, or to leave that to the demo. Returns false if interrupted.
fn wait(events: &Receiver<DemoEvent>, is_undone: impl Fn() -> Result<bool>) -> Result<bool> {
    let started = Instant::now();
    while started.elapsed() < TIME_TO_UNDO && !is_undone()? {
        if let Ok(event) = events.recv_timeout(Duration::from_millis(200)) {
            return Ok(!matches!(event, DemoEvent::Interrupted));
        }
    }
    Ok(true)
}
