//! The jail on macOS: a Seatbelt profile for `sandbox-exec`. It has never been run there.
//!
//! The profile allows all that is not about files, then closes every file and opens the layout's areas. Files can also
//! be reached by asking a service that runs outside, so the services that start programs or hold passwords are closed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};

use super::defaults;
use super::layout::{Access, Layout};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

pub const GAPS: &str = "this profile has never been run on macOS, and no other sandbox can start inside it, so \
    `swift build` needs `--disable-sandbox`";

/// In a profile the last matching rule wins. Programs cannot start without listing `/`, nor resolve a
/// path without the metadata of its folders.
const BASE: &str = r#"(version 1)
(allow default)
(deny file-read-data file-write*)
(deny network-outbound (remote unix-socket (subpath "/")))
(allow file-read-data (literal "/"))
(allow file-read-data file-write* (subpath "/dev/fd") (regex #"^/dev/ttys[0-9]+$") (literal "/dev/dtracehelper"))
(allow network-outbound (remote unix-socket (literal "/private/var/run/mDNSResponder")))
"#;

/// `open`, AppleScript and `launchctl` have another process run a command. The keychain's services give out
/// passwords. `trustd` stays open, as TLS checks certificates through it.
const SERVICES: &str = r#"(deny lsopen appleevent-send job-creation)
(deny mach-lookup
  (global-name "com.apple.coreservices.launchservicesd")
  (global-name "com.apple.coreservices.appleevents")
  (global-name "com.apple.SecurityServer")
  (global-name "com.apple.securityd.xpc")
  (global-name "com.apple.security.keychaind")
  (global-name "com.apple.secd"))
"#;

pub fn check() -> Result<()> {
    ensure!(Path::new(PROGRAM).is_file(), "this system has no {PROGRAM}");
    Ok(())
}

pub fn wrap(layout: &Layout, command: &Command) -> Command {
    let tmux = defaults::tmux_folder().canonicalize().ok().map(|folder| (folder, Access::Hidden));
    with_areas(layout.areas.clone().into_iter().chain(tmux), command)
}

/// A later area overrides an earlier one.
fn with_areas(areas: impl IntoIterator<Item = (PathBuf, Access)>, command: &Command) -> Command {
    let (mut sandbox, mut profile) = (Command::new(PROGRAM), [BASE, SERVICES].concat());
    for (index, (path, access)) in areas.into_iter().enumerate() {
        // As a parameter, a path needs no quoting and cannot add rules.
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        sandbox.arg("-D").arg(parameter);
        let place = format!(r#"(subpath (param "P{index}"))"#);
        let verb = |needed| if access >= needed { "allow" } else { "deny" };
        let (read, write) = (verb(Access::Read), verb(Access::Write));
        profile += &format!(
            "({read} file-read-data {place})\n({write} file-write* {place})\n\
             ({write} network-outbound (remote unix-socket {place}))\n"
        );
    }
    sandbox.args(["-p", &profile, "--"]).arg(command.get_program()).args(command.get_args());
    sandbox
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn inner_areas_come_last_and_paths_stay_out_of_the_profile() {
        let areas = [("/tmp/\") (allow", Access::Hidden), ("/tmp", Access::Write)];
        let layout =
            Layout { areas: areas.map(|(path, access)| (path.into(), access)).into(), ..Layout::default() };
        let sandbox = with_areas(layout.areas, &Command::new("ls"));
        let args: Vec<_> = sandbox.get_args().map(|arg| arg.to_str().unwrap()).collect();
        assert_eq!(args[..5], ["-D", "P0=/tmp", "-D", "P1=/tmp/\") (allow", "-p"]);
        let reads: Vec<_> =
            args[5].lines().filter(|rule| rule.contains("file-read-data (subpath (param")).collect();
        assert_eq!(
            reads,
            [
                r#"(allow file-read-data (subpath (param "P0")))"#,
                r#"(deny file-read-data (subpath (param "P1")))"#
            ]
        );
    }

    #[test]
    fn nothing_reopens_the_services_that_start_programs_or_hold_passwords() {
        let sandbox = with_areas([("/".into(), Access::Write)], &Command::new("ls"));
        let profile = sandbox.get_args().nth(3).unwrap().to_str().unwrap();
        let rules: Vec<_> = profile.split("\n(").collect();
        for name in ["lsopen", "appleevent-send", "job-creation", "launchservicesd", "SecurityServer"] {
            let last = rules.iter().rfind(|rule| rule.contains(name) || rule.contains("default")).unwrap();
            assert!(last.starts_with("deny "), "{name}: {last}");
        }
        assert!(!profile.contains("trustd"));
        assert_eq!(profile.matches('(').count(), profile.matches(')').count());
    }
}
