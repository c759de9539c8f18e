//! Values that a makefile does not give, and that the shell may know more of: a variable that nothing sets,
//! and the output of `$(shell …)`.
//!
//! Make's functions see each as one gap character. In a recipe it then becomes a variable of the shell.

use std::collections::BTreeSet;

use crate::shell::{UNKNOWN, is_known};

/// The shell counts its own gaps up from the start of the same plane, and stops reading scripts halfway.
const VARIABLES: u32 = 0xF_D000;
const OUTPUTS: u32 = 0xF_E000;
const CAPACITY: usize = 1024;
const MAX_LENGTH: usize = 512;

#[derive(Default)]
pub struct Deferred {
    variables: Vec<String>,
    commands: Vec<String>,
    /// The makefile stops without its settings, or includes some that could not be read.
    pub expects_settings: bool,
}

impl Deferred {
    pub fn variable(&mut self, name: &str) -> char {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit());
        add(&mut self.variables, VARIABLES, if is_name { name } else { format!("_{name}") })
    }

    pub fn output(&mut self, command: &str) -> char {
        match command.contains(['#', '\n']) {
            true => UNKNOWN,
            false => add(&mut self.commands, OUTPUTS, command.to_owned()),
        }
    }

    /// A line for the shell. The commands whose output it needs come first, as the line may change folder.
    pub fn fill(&self, line: &str) -> String {
        if is_known(line) {
            return line.to_owned();
        }
        let needed: BTreeSet<_> = line.chars().filter_map(|c| index(c, OUTPUTS)).collect();
        let assignment =
            |at| Some(format!("shell_{at}=$( {} ); ", self.named(self.commands.get::<usize>(at)?)));
        needed.into_iter().filter_map(assignment).collect::<String>() + &self.named(line)
    }

    fn named(&self, text: &str) -> String {
        let check = if self.expects_settings { "?" } else { "" };
        let named =
            |c: char| match (index(c, VARIABLES).and_then(|at| self.variables.get(at)), index(c, OUTPUTS)) {
                (Some(name), _) => format!("${{{name}{check}}}"),
                (_, Some(at)) => format!("${{shell_{at}?}}"),
                _ => c.to_string(),
            };
        text.chars().map(named).collect()
    }
}

/// A condition takes such a variable to be empty.
pub fn is_unset(c: char) -> bool {
    index(c, VARIABLES).is_some()
}

fn index(c: char, start: u32) -> Option<usize> {
    Some(u32::from(c).checked_sub(start)? as usize).filter(|at| *at < CAPACITY)
}

fn add(list: &mut Vec<String>, start: u32, item: String) -> char {
    let at = list.iter().position(|listed| *listed == item).unwrap_or(list.len());
    if at >= CAPACITY || item.len() > MAX_LENGTH {
        return UNKNOWN;
    }
    list.extend((at == list.len()).then_some(item));
    char::from_u32(start + at as u32).unwrap_or(UNKNOWN)
}
