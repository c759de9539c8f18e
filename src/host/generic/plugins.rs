//! Where the plugins go that we ship for OpenCode and pi. Each is one file: the shared part, then the host's own.

use std::path::{Path, PathBuf};

use crate::model::{HookFormat, Setup};
use crate::platform::variable;

pub fn opencode(home: &Path) -> Option<Setup> {
    // It reads this folder on macOS too, and whether or not `OPENCODE_CONFIG_DIR` adds another.
    let settings = variable("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    Some(Setup {
        host: "opencode",
        title: "OpenCode",
        program: "opencode",
        template: concat!(
            include_str!("../../../hooks/session.js"),
            include_str!("../../../hooks/opencode.js")
        ),
        format: HookFormat::Plugin,
        folder: settings.join("opencode"),
        user_file: "plugins/holdpoint.js",
        project_files: &[".opencode/plugins/holdpoint.js"],
        advice: "OpenCode loads plugins when it starts, so restart any that is open.",
        ..Setup::default()
    })
}

pub fn pi(home: &Path) -> Option<Setup> {
    let chosen = variable("PI_CODING_AGENT_DIR").map_or_else(|| "~/.pi/agent".into(), PathBuf::from);
    Some(Setup {
        host: "pi",
        title: "pi",
        program: "pi",
        template: concat!(include_str!("../../../hooks/session.js"), include_str!("../../../hooks/pi.js")),
        format: HookFormat::Plugin,
        folder: chosen.strip_prefix("~").map_or_else(|_| chosen.clone(), |rest| home.join(rest)),
        user_file: "extensions/holdpoint.js",
        project_files: &[".pi/extensions/holdpoint.js"],
        advice: "In a pi that is already open, run /reload.",
        ..Setup::default()
    })
}
