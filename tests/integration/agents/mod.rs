//! Seeing agents, telling them things and stopping them. `real_hosts` has the real hosts. Elsewhere the tests stand in for
//! Claude Code, and run the hook with the flags of its installed entries.

mod forms;
mod listing;
mod messages;
mod real_hosts;
mod stopping;
mod watching;

use std::io::Write;
use std::process::{Output, Stdio};

use serde_json::{Value, json};

use crate::common::*;

/// A session of an interactive Claude Code.
struct Session<'a> {
    world: &'a World,
    id: &'a str,
    variables: Vec<(&'a str, String)>,
}

impl<'a> Session<'a> {
    fn new(world: &'a World, id: &'a str) -> Self {
        Self { world, id, variables: vec![(ATTENDED.0, ATTENDED.1.into())] }
    }

    fn started(self) -> Self {
        self.send("SessionStart", json!({}));
        self
    }

    fn working(world: &'a World, id: &'a str) -> Self {
        let session = Self::new(world, id).started();
        session.prompt("Add the orders table");
        session
    }

    fn idle(world: &'a World, id: &'a str, last_message: &str) -> Self {
        let session = Self::working(world, id);
        session.send("Stop", json!({"last_assistant_message": last_message}));
        session
    }

    fn command(&self, event: &str) -> std::process::Command {
        let entries: Value = serde_json::from_str(include_str!("../../../hooks/hooks.json")).unwrap();
        let entry = text(&entries["hooks"][event][0]["hooks"][0]["command"]);
        let words: Vec<&str> =
            entry.split(' ').skip_while(|word| *word != "hook").take_while(|word| *word != "||").collect();
        let mut command = self.world.command(&words);
        command.envs(self.variables.clone());
        command
    }

    fn payload(&self, event: &str, fields: Value) -> String {
        let common = json!({"prompt_id": "turn-1", "cwd": self.world.project});
        with(&with(&common, fields), json!({"session_id": self.id, "hook_event_name": event})).to_string()
    }

    fn start(&self, event: &str, fields: Value) -> Hook {
        Hook::start(&mut self.command(event), self.payload(event, fields).as_bytes())
    }

    fn send(&self, event: &str, fields: Value) -> Reply {
        self.start(event, fields).finish()
    }

    fn prompt(&self, prompt: &str) -> Reply {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    fn call(&self, command: &str) -> Reply {
        self.send("PreToolUse", self.world.bash(command))
    }

    /// Runs the FileChanged hook, and returns the text with which it wakes the session, if it does.
    fn file_changed(&self) -> Option<String> {
        let mut command = self.command("FileChanged");
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(self.payload("FileChanged", json!({})).as_bytes()).unwrap();
        let Output { status, stderr, .. } = child.wait_with_output().unwrap();
        (status.code() == Some(2)).then(|| String::from_utf8(stderr).unwrap())
    }

    /// What the host does with that text.
    fn wake_with(&self, text: &str) -> Reply {
        self.prompt(&format!("<task-notification>\n</task-notification>\n<system-reminder>\n{text}"))
    }

    fn tell(&self, text: &str) -> Value {
        self.world.ok(&["agents"]);
        let (status, message) =
            self.world.api("POST", &format!("/v1/agents/{}/messages", self.id), &json!({"text": text}));
        assert_eq!(status, 200, "{message}");
        message
    }

    fn agent(&self) -> Value {
        self.world.json(&["agents", self.id])
    }
}

/// What a reply tells the model besides its decision.
fn context(reply: &Reply) -> &str {
    reply.output()["additionalContext"].as_str().unwrap_or_default()
}

/// All that is in the state folder's files.
fn stored(world: &World) -> String {
    world.sh("find \"$HOLDPOINT_HOME\" -type f ! -name 'checkpoints.db*' -exec cat {} + | tr -cd '[:print:]'")
}
