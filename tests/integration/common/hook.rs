//! A hook that a test has started, and its reply.

use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::thread;

use serde_json::Value;

use super::{assert_has, eventually};

/// A running hook, which is killed if the test ends first.
pub struct Hook(Child);

impl Hook {
    pub fn start(command: &mut Command, input: &[u8]) -> Self {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        // Something that does not read its input, such as an entry whose binary is gone, may have exited.
        let _ = child.stdin.take().unwrap().write_all(input);
        Self(child)
    }

    pub fn of(child: Child) -> Self {
        Self(child)
    }

    pub fn is_waiting(&mut self) -> bool {
        self.0.try_wait().unwrap().is_none()
    }

    pub fn pid(&self) -> u32 {
        self.0.id()
    }

    /// What a host that is killed does to its hook.
    pub fn close_stdout(&mut self) {
        self.0.stdout = None;
    }

    /// Waits for the hook's exit with no polling, and returns what it printed.
    pub fn wait(mut self) -> String {
        let stdout = std::io::read_to_string(self.0.stdout.take().unwrap()).unwrap();
        self.0.wait().map(|_| stdout).unwrap()
    }

    /// Waits for the reply, which must be one JSON object or nothing, with exit code 0.
    pub fn finish(mut self) -> Reply {
        let mut stdout = self.0.stdout.take().unwrap();
        let reader = thread::spawn(move || std::io::read_to_string(&mut stdout).unwrap());
        let status = eventually("the hook's exit", || self.0.try_wait().unwrap());
        let stdout = reader.join().unwrap();
        assert_eq!(status.code(), Some(0), "{stdout}");
        Reply(if stdout.is_empty() { Value::Null } else { serde_json::from_str(&stdout).unwrap() })
    }
}

impl Drop for Hook {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// The hook's whole output; `Null` if it printed nothing.
#[derive(Debug)]
pub struct Reply(pub Value);

impl Reply {
    pub fn output(&self) -> &Value {
        &self.0["hookSpecificOutput"]
    }

    /// Of PreToolUse or PermissionRequest; `pass` for no output.
    pub fn decision(&self) -> &str {
        let decision =
            self.output()["permissionDecision"].as_str().or(self.output()["decision"]["behavior"].as_str());
        if self.0.is_null() || decision.is_none() && self.to_person().is_some() {
            "pass"
        } else {
            decision.unwrap()
        }
    }

    pub fn to_person(&self) -> Option<&str> {
        self.0["systemMessage"].as_str()
    }

    pub fn reason(&self) -> &str {
        self.output()["permissionDecisionReason"]
            .as_str()
            .or(self.output()["decision"]["message"].as_str())
            .unwrap()
    }

    #[track_caller]
    pub fn assert(&self, decision: &str, reason_has: &str) {
        assert_eq!(self.decision(), decision, "{self:?}");
        assert_has(self.reason(), reason_has);
    }
}
