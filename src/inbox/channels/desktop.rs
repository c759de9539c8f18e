//! The desktop channel: a notification on this computer, through `notify-send` or `osascript`.
//!
//! It has no buttons, so clicking or dismissing it decides nothing.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};

use super::channel::Channel;
use super::notification::{LINE_WIDTH, Notification, escape, join_lines};
use super::service::{ChannelError, SERVICE_TIMEOUT};
use crate::model::text;
use crate::platform::{OS, Os, on_path, wait_until};
use crate::state::channels::{self, Post};

const NOTIFIER: &str = match OS {
    Os::Linux => "notify-send",
    Os::Mac => "osascript",
};
/// Of a line, in characters.
const WIDTH: usize = 120;

pub struct Desktop;

/// Why no notification can be shown here, if none can.
pub fn unavailable_because() -> Option<String> {
    if !channels::Desktop::is_here() {
        return Some("there is no desktop here, as neither DISPLAY nor WAYLAND_DISPLAY is set".to_owned());
    }
    on_path(NOTIFIER).is_none().then(|| format!("{NOTIFIER} is not on PATH; install it"))
}

impl Channel for Desktop {
    fn send(&self, notification: &Notification, post: &mut Post) -> Result<(), ChannelError> {
        // A desktop has no silent notifications, so a request that a summary has listed gets none.
        if !post.collapsed {
            // A desktop may show only the first lines, so the call comes first.
            let mut lines = vec![text::one_line(&notification.body(), LINE_WIDTH)];
            lines.extend(notification.stakes(WIDTH).into_iter().chain(notification.context(WIDTH)));
            lines.extend([notification.footer(), notification.where_to_decide()]);
            let text = join_lines(lines);
            post.messages.extend(notify(&notification.title(), &text)?);
        }
        Ok(())
    }

    /// Takes the notification down where that is possible. One that stays does no harm.
    fn update(&self, notification: &Notification, post: &Post) -> Result<(), ChannelError> {
        const SERVER: &str = "org.freedesktop.Notifications";
        for id in post
            .messages
            .iter()
            .filter(|_| !notification.request.is_pending() && post.shown.outcome.is_none())
        {
            let mut close = Command::new("gdbus");
            close.args([
                "call",
                "--session",
                "--dest",
                SERVER,
                "--object-path",
                "/org/freedesktop/Notifications",
            ]);
            let _ = run(close.args(["--method", &format!("{SERVER}.CloseNotification"), &id.to_string()]));
        }
        Ok(())
    }

    fn send_text(&self, title: &str, text: &str) -> Result<(), ChannelError> {
        notify(title, text)?;
        Ok(())
    }

    fn is_remote(&self) -> bool {
        false
    }
}

/// Shows a notification if there is a desktop, and returns its id if it has one.
fn notify(title: &str, text: &str) -> Result<Option<i64>> {
    if unavailable_because().is_some() {
        return Ok(None);
    }
    if OS == Os::Mac {
        let show = "display notification (item 2 of argv) with title (item 1 of argv)";
        let script = ["-e", "on run argv", "-e", show, "-e", "end run"];
        return run(Command::new(NOTIFIER).args(script).args(["--", title, text])).map(|_| None);
    }
    // notify-send reads backslash escapes in the body, and the desktop reads markup.
    let body = escape(text).replace('\\', r"\\");
    let send = |flags: &[&str]| {
        run(Command::new(NOTIFIER).arg("--app-name=holdpoint").args(flags).args(["--", title, &body]))
    };
    match send(&["--print-id"]) {
        // Releases before 0.7.10 do not know the flag.
        Err(error) if error.to_string().contains("--print-id") => send(&[]).map(|_| None),
        printed => Ok(printed?.trim().parse().ok()),
    }
}

/// What a program prints. One that hangs on a broken session bus is killed.
fn run(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let spawned = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.with_context(|| format!("cannot run {name}"))?;
    if !wait_until(SERVICE_TIMEOUT, || !matches!(child.try_wait(), Ok(None))) {
        child.kill()?;
        child.wait()?;
        bail!("{name} did not finish; is a notification server running?");
    }
    let output = child.wait_with_output()?;
    let said = text::one_line(&String::from_utf8_lossy(&output.stderr), 200);
    ensure!(output.status.success(), "{name} failed ({said})");
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
