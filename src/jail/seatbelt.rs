//! macOS: a Seatbelt profile for `sandbox-exec`. It has never been run there.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::layout::{Access, Layout};

const PROGRAM: &str = "/usr/bin/sandbox-exec";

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

pub fn check() -> Result<()> {
    ensure!(Path::new(PROGRAM).is_file(), "this system has no {PROGRAM}");
    Ok(())
}

pub fn wrap(layout: &Layout, command: &Command) -> Command {
    let (mut sandbox, mut profile) = (Command::new(PROGRAM), BASE.to_owned());
    for (index, (path, access)) in layout.areas.iter().enumerate() {
        // As a parameter, a path needs no quoting and cannot add rules.
        let mut parameter = OsString::from(format!("P{index}="));
        parameter.push(path);
        sandbox.arg("-D").arg(parameter);
        let place = format!(r#"(subpath (param "P{index}"))"#);
        let verb = |needed| if *access >= needed { "allow" } else { "deny" };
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
        let sandbox = wrap(&layout, &Command::new("ls"));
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
}
