//! A `[[wrapper]]`: a command whose job is to run another, such as `sudo`, `npx`, `ssh` or `docker exec`.

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::subcommand::Subcommand;
use super::values::{List, OptionName, Word};

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Wrapper {
    pub programs: List<Word>,
    /// Any one of these.
    pub(super) subcommand: List<Subcommand>,
    /// Options with which it runs no command.
    pub(super) without: List<OptionName>,
    /// Besides the tool's own, and those named below.
    pub(super) options_with_value: List<OptionName>,
    /// Operands before the command, such as a duration or a host.
    pub(super) own_operands: usize,
    /// The command follows one of these words, and all before that is the wrapper's own.
    pub(super) command_after: List<Word>,
    /// Options whose value is a shell line.
    pub(super) script_options: List<OptionName>,
    /// Options whose value is the working folder.
    pub(super) folder_options: List<OptionName>,
    /// Options whose value is an env file that it loads, and the file that it loads without any.
    pub(super) env_file_options: List<OptionName>,
    pub(super) default_env_file: Option<String>,
    /// Options that do something of their own, so that the wrapper is judged as a command too.
    pub(super) own_options: List<OptionName>,
    /// It joins its arguments and gives them to a shell.
    pub(super) through_shell: bool,
    /// With no command, it runs its input in a shell.
    pub(super) opens_shell: bool,
    /// It changes nothing about how, where or as whom its command runs.
    pub(super) changes_nothing: bool,
    pub(super) runs_on: Option<RunsOn>,

    pub reason: String,
    pub examples: List<String>,
    pub not: List<String>,
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RunsOn {
    Machine,
    Container,
    #[serde(rename = "new container")]
    NewContainer,
}

impl Wrapper {
    pub fn check(&self) -> Result<()> {
        ensure!(
            !self.subcommand.iter().any(Subcommand::has_gap),
            "a [[wrapper]] needs each word of its `subcommand`, and not `...`"
        );
        ensure!(
            !self.changes_nothing || self.runs_on.is_none(),
            "a [[wrapper]] with `runs_on` changes where its command runs; remove `changes_nothing`"
        );
        Ok(())
    }

    /// Whether some command that starts with these operands is this wrapper.
    pub fn may_follow(&self, program: &str, start: &[&str]) -> bool {
        self.is_for(program)
            && (self.subcommand.is_empty() || self.subcommand.iter().any(|words| words.may_follow(start)))
    }

    pub(super) fn is_for(&self, program: &str) -> bool {
        self.programs.is_empty() || self.programs.has(program)
    }
}
