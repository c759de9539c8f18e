//! Steps that the tests of several topics take.

use serde_json::{Value, json};

use super::{ATTENDED, Hook, World, event, with};

impl World {
    /// The reply to a shell command with no window: `pass`, `allow`, `ask` or `deny`.
    pub fn outcome_of(&self, command: &str) -> String {
        self.outcome(&self.bash(command))
    }

    /// What `check --json` says of a payload.
    pub fn explain(&self, payload: &Value) -> Value {
        Hook::start(&mut self.command(&["check", "--json"]), payload.to_string().as_bytes()).finish().0
    }

    /// The effects that `check` finds in a shell command.
    pub fn effects_of(&self, command: &str) -> Vec<Value> {
        self.json(&["check", command])["effects"].as_array().unwrap().clone()
    }

    /// The report of `doctor`, whether or not it finds a problem.
    pub fn doctor(&self) -> String {
        String::from_utf8(self.command(&["doctor"]).output().unwrap().stdout).unwrap()
    }

    /// Starts the hook as Claude Code does at a terminal, where an ordinary hold opens the dialog at once.
    pub fn hook_at_terminal(&self, payload: &Value) -> Hook {
        self.hook_with(&["--mirror"], &[ATTENDED], payload)
    }

    /// Reports that the host's dialog is up for a call. Returns the waiting hook and its request's id.
    pub fn mirror(&self, call: &Value) -> (Hook, String) {
        self.parked(|| self.hook_at_terminal(&event(call, "PermissionRequest")))
    }

    /// Parks a call and approves it with these flags. Returns its id, and what `approve` printed.
    pub fn approve(&self, call: &Value, flags: &[&str]) -> (String, String) {
        let (hook, id) = self.park(call);
        let printed = self.ok(&[&["approve", &id], flags].concat());
        assert_eq!(hook.finish().decision(), "allow");
        (id, printed)
    }

    /// Starts a turn in the session that [`World::call`] names.
    pub fn submit_prompt(&self, prompt: &str) {
        self.hook(&with(&event(&self.bash(""), "UserPromptSubmit"), json!({"prompt": prompt}))).finish();
    }
}
