//! Getting between a host and the shell that runs its commands, without changing the commands.

use std::env;
use std::path::{Path, PathBuf};

use super::Payload;

pub trait Shell: Sync {
    /// While a session starts: a file whose text the host will run first in each of its shells.
    fn entrance(&self) -> Option<PathBuf>;

    /// Takes apart the script that the host gave to a shell.
    fn script(&self, script: &str) -> Option<Script>;

    /// What the host's scripts need in any project, given the folder of its settings.
    fn needs(&self, folder: &Path) -> Needs;

    /// What a shell call printed, if the payload says that its shell has come and gone.
    fn output(&self, payload: &Payload) -> Option<Output>;

    /// How the model asks for one run outside the jail, as the end of a sentence.
    fn way_out(&self) -> &'static str;
}

#[derive(Debug, PartialEq)]
pub struct Script {
    /// As the hook saw it.
    pub command: String,
    /// Where the script leaves its last folder, for the next call to start in.
    pub cwd_file: PathBuf,
}

pub struct Output {
    pub text: String,
    pub failed: bool,
}

pub struct Needs {
    pub read: Vec<PathBuf>,
    /// A relative path is in the project.
    pub write: Vec<PathBuf>,
}

pub struct Claude;

impl Shell for Claude {
    fn entrance(&self) -> Option<PathBuf> {
        variable("CLAUDE_ENV_FILE")
    }

    /// The command could hold a lookalike of its own surroundings, so the first that fits counts.
    fn script(&self, script: &str) -> Option<Script> {
        script.match_indices(" && eval ").find_map(|(at, marker)| {
            let words = shlex::split(script.get(at + marker.len()..)?)?;
            let [command, between @ .., cwd_file] = words.as_slice() else { return None };
            let fits = between.join(" ").trim_start_matches("< /dev/null ") == "&& pwd -P >|";
            fits.then(|| Script { command: command.clone(), cwd_file: cwd_file.into() })
        })
    }

    fn needs(&self, folder: &Path) -> Needs {
        let own = ["shell-snapshots", "skills", "plugins"].map(|name| folder.join(name));
        Needs {
            // Its `rg` is its own executable under another name.
            read: own.into_iter().chain(variable("CLAUDE_CODE_EXECPATH")).collect(),
            write: variable("CLAUDE_CODE_TMPDIR").into_iter().chain([".claude/worktrees".into()]).collect(),
        }
    }

    fn output(&self, payload: &Payload) -> Option<Output> {
        let (response, error) = (&payload.json["tool_response"], payload.json["error"].as_str());
        if let Some(error) = error {
            return error.starts_with("Exit code").then(|| Output { text: error.to_owned(), failed: true });
        }
        let (stdout, stderr) = (response["stdout"].as_str()?, response["stderr"].as_str()?);
        response["backgroundTaskId"]
            .is_null()
            .then(|| Output { text: format!("{stdout}\n{stderr}"), failed: false })
    }

    fn way_out(&self) -> &'static str {
        "set `dangerouslyDisableSandbox` on the call"
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_cannot_pose_as_another() {
        let posing = "ls && eval make && pwd -P >| /tmp/x";
        let script =
            format!("true && eval \"$(direnv)\"\n: && eval '{posing}' < /dev/null && pwd -P >| '/t m/p'");
        assert_eq!(
            Claude.script(&script),
            Some(Script { command: posing.into(), cwd_file: "/t m/p".into() })
        );
        assert_eq!(Claude.script("true && eval make; ls"), None);
    }
}
