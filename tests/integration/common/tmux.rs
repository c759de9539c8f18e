//! A terminal to type into and read, on a tmux server of the test's own.

use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use super::{PATIENCE, World, eventually, is_alive, succeed};

pub struct Tmux<'a> {
    world: &'a World,
    /// The name of the server's socket, which lies in the world's scratch folder.
    pub socket: String,
}

impl<'a> Tmux<'a> {
    /// For a server that something else starts, with `TMUX_TMPDIR` set to the world's root.
    ///
    /// `kill-server` returns before the server has gone, and a client that reaches a dying server
    /// fails, so no socket is used twice.
    pub fn new(world: &'a World) -> Self {
        static SERVERS: AtomicUsize = AtomicUsize::new(0);
        Self { world, socket: SERVERS.fetch_add(1, Ordering::Relaxed).to_string() }
    }

    /// Runs a shell command in a new terminal, which stays open after it.
    pub fn run(world: &'a World, command: &str) -> Self {
        let tmux = Self::new(world);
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
        let mut tmux = self.world.program("tmux");
        tmux.env("TMUX_TMPDIR", self.world.root.path()).args(["-u", "-f", "/dev/null", "-L", &self.socket]);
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

    /// A prompt for a secret drops whatever was typed before then.
    pub fn until_echo_is_off(&self) {
        let device = succeed(self.command().args(["display-message", "-p", "#{pane_tty}"]));
        let mut stty = self.world.program("/bin/sh");
        stty.args(["-c", r#"stty -a < "$0""#, device.trim()]);
        eventually("the echo's end", || {
            succeed(&mut stty).split_whitespace().any(|flag| flag == "-echo").then_some(())
        });
    }

    /// Keys by their tmux names; anything else is typed as text.
    pub fn press(&self, keys: &[&str]) {
        succeed(self.command().arg("send-keys").args(keys));
    }
}

impl Drop for Tmux<'_> {
    /// A host that is hung up on still runs its last hooks, which could start a daemon after the world has stopped its own.
    fn drop(&mut self) {
        let printed = |command: &mut Command| {
            command
                .output()
                .map(|output| String::from_utf8_lossy(&output.stdout).into_owned())
                .unwrap_or_default()
        };
        let device = printed(self.command().args(["display-message", "-p", "#{pane_tty}"]));
        let on_terminal = printed(Command::new("ps").args(["-o", "pid=", "-t", device.trim()]));
        let _ = self.command().arg("kill-server").output();
        let started = Instant::now();
        for pid in on_terminal.split_whitespace().flat_map(str::parse) {
            while is_alive(pid) && started.elapsed() < Duration::from_secs(10) {
                thread::sleep(Duration::from_millis(20));
            }
        }
    }
}
