//! Which effects a command can have at all, for telling that a rule can never match.

use super::findings;
use super::format::CommandEntry;
use super::invocation::Input;
use super::library::{FALLBACK, Library};
use crate::model::EffectId::{self, DbDeleteRows, DbDrop, DbReset};

impl Library {
    /// Whether a tool file or the fallback gives a `wanted` effect to some command of `program` that
    /// starts with the operands `start`.
    pub fn may_have(&self, program: &str, start: &[&str], wanted: impl Fn(EffectId) -> bool) -> bool {
        let tool = self.tool(program);
        let gives = |entry: &CommandEntry| {
            let touches_files = !entry.deletes.is_empty() || !entry.overwrites.is_empty();
            entry.starts_tool
                || entry.effect.is_some_and(&wanted)
                || (entry.sql.is_some() && [DbDrop, DbDeleteRows, DbReset].into_iter().any(&wanted))
                || (touches_files
                    && EffectId::ALL.iter().any(|id| id.as_str().starts_with("fs.") && wanted(*id)))
        };
        // After words of its own, the fallback would count any command that could go on with `destroy`.
        let args: Vec<String> = start.iter().chain(&["--force"]).map(|&word| word.to_owned()).collect();
        let guesses = match findings::guess(&tool.trusted, Input { program, args: &args, ..Input::default() })
        {
            _ if start.is_empty() => FALLBACK.entries(program).any(gives),
            guess => guess.is_some_and(|guess| guess.effect.is_some_and(&wanted)),
        };
        guesses
            || tool.files().any(|file| {
                file.entries(program).any(|entry| entry.subcommand.may_follow(start) && gives(entry))
                    || file.wrappers.iter().any(|wrapper| wrapper.get_ref().may_follow(program, start))
            })
    }
}
