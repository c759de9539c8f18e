//! A terminal to type into and read, on a tmux server of the test's own.

use std::process::Command;
use std::thread;
use std::time::{Duration, Instant};

use super::{PATIENCE, World, succeed};

/// The name of the server's socket, which lies in the world's scratch folder.
pub const SOCKET: &str = "test";

pub struct Tmux<'a>(&'a World);

impl<'a> Tmux<'a> {
    /// For a server that something else starts, with `TMUX_TMPDIR` set to the world's root.
    pub fn attach(world: &'a World) -> Self {
        Self(world)
    }

    /// Runs a shell command in a new terminal, which stays open after it.
    pub fn run(world: &'a World, command: &str) -> Self {
        let tmux = Self(world);
        let command = format!("{command}; echo \"[exit $?]\"; read -r _");
        succeed(tmux.command().args([
            "new-session",
            "-d",
            "-x",
            "120",
            "-y",
            "40",
            "/bin/sh",
            "-c",
            &command,
        ]));
        tmux
    }

    pub fn command(&self) -> Command {
        let mut tmux = self.0.program("tmux");
        tmux.env("TMUX_TMPDIR", self.0.root.path()).args(["-u", "-f", "/dev/null", "-L", SOCKET]);
        tmux
    }

    pub fn screen(&self) -> String {
        succeed(self.command().args(["capture-pane", "-p", "-J"]))
    }

    /// Waits until `text` is on the screen, and returns the screen.
    #[track_caller]
    pub fn see(&self, text: &str) -> String {
        self.until(&format!("{text:?}"), |screen| screen.contains(text))
    }

    #[track_caller]
    pub fn until(&self, what: &str, done: impl Fn(&str) -> bool) -> String {
        let started = Instant::now();
        loop {
            let screen = self.screen();
            if done(&screen) {
                return screen;
            }
            assert!(started.elapsed() < PATIENCE, "gave up waiting for {what} in:\n{screen}");
            thread::sleep(Duration::from_millis(50));
        }
    }

    /// Keys by their tmux names; anything else is typed as text.
    pub fn press(&self, keys: &[&str]) {
        succeed(self.command().arg("send-keys").args(keys));
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        let _ = self.command().arg("kill-server").output();
    }
}
