//! The env files that a line loads into its environment.
//!
//! Their values may be secrets, so the shell never reads them. It lists the files in one variable, which
//! follows subshells, branches and child processes as any exported variable does.

use super::command::{Command, file_name};
use super::state::Shell;
use super::symbols::Source;

/// The variable that lists them. No script can name it.
pub const ENV_FILES: &str = "env files";
/// The variable that is on after `set -a`.
pub const EXPORT_ALL: &str = "set -a";
const ONLY_EXPORTS: &str = "export ";

pub struct EnvFile<'a> {
    pub path: &'a str,
    /// It was sourced without `set -a`, so only its lines with `export` reach a program.
    pub only_exports: bool,
}

impl Command {
    /// The first to set a variable wins.
    pub fn env_files(&self) -> impl Iterator<Item = EnvFile<'_>> {
        self.variable(ENV_FILES).into_iter().flat_map(str::lines).map(|line| {
            match line.strip_prefix(ONLY_EXPORTS) {
                Some(path) => EnvFile { path, only_exports: true },
                None => EnvFile { path: line, only_exports: false },
            }
        })
    }
}

impl Shell<'_> {
    pub fn exports_all(&self) -> bool {
        self.variables.scalar(EXPORT_ALL) == Some("on")
    }

    /// For `source FILE`.
    pub fn source_env_file(&mut self, command: &Command) {
        if let Some(file) = command.args().first().filter(|file| is_env_file(file)) {
            let mark = if self.exports_all() { "" } else { ONLY_EXPORTS };
            self.add_env_file(&format!("{mark}{}", command.location.join(file)));
        }
    }

    /// For an operand of `export` such as `$(cat .env.test | xargs)`.
    pub fn export_env_file(&mut self, operand: &str) {
        let Some(Source::Output(last)) = self.symbols.whole(operand) else { return };
        let file = self.symbols.pipeline(last).find_map(|stage| {
            let mut words = stage.args().iter().chain(stage.redirects.iter().map(|redirect| &redirect.path));
            Some(stage.location.join(words.find(|word| is_env_file(word))?))
        });
        file.inspect(|file| self.add_env_file(file));
    }

    fn add_env_file(&mut self, line: &str) {
        let earlier = self.variables.scalar(ENV_FILES).unwrap_or_default();
        self.export(ENV_FILES, &format!("{line}\n{earlier}"));
    }
}

fn is_env_file(path: &str) -> bool {
    file_name(path).contains(".env")
}
