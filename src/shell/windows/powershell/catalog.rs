//! Finds a cmdlet by its name or an alias, among those that `catalog.txt` lists.

use super::binding::{self, Bound};
use super::values::Value;
use crate::shell::args::among;
use crate::shell::syntax::powershell::Argument;

const CMDLETS: &str = include_str!("catalog.txt");

/// These are aliases on Windows and programs elsewhere. Arguments that fit no parameter are for the program.
const ALSO_PROGRAMS: &str = "rm rmdir cp mv ls cat mkdir tee sort diff ps kill curl wget sc";

#[derive(Clone, Copy)]
pub struct Cmdlet {
    /// Its own name, also where an alias was used.
    pub name: &'static str,
    /// The first name on its line, by which it is lowered.
    pub family: &'static str,
    signature: &'static str,
}

pub fn find(name: &str, arguments: &[Argument<Value>]) -> Option<Cmdlet> {
    // It may have its module before it.
    let name = name
        .rsplit_once('\\')
        .filter(|(module, _)| module.to_lowercase().starts_with("microsoft."))
        .map_or(name, |(_, name)| name);
    let cmdlet = CMDLETS.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
        let (names, signature) = line.split_once(':')?;
        let family = names.split(' ').next()?;
        let mut own = family;
        names.split(' ').find(|listed| {
            own = if listed.contains('-') { listed } else { own };
            listed.eq_ignore_ascii_case(name)
        })?;
        Some(Cmdlet { name: own, family, signature })
    })?;
    let is_program = among(ALSO_PROGRAMS, name) && {
        let is_option = |argument: &Argument<Value>| match argument {
            Argument::Value(value) => value.first().is_some_and(|word| {
                word.starts_with("--")
                    || (name == "sc" && among("query start stop create config delete", word))
            }),
            // `curl -o` and `ps -e` only look like abbreviations.
            Argument::Named(option, _) => option.len() == 1 && among("curl wget ps tee sort", name),
            Argument::Splat(_) => false,
        };
        name == "diff" || arguments.iter().any(is_option) || cmdlet.bind(arguments).is_doubtful
    };
    (!is_program).then_some(cmdlet)
}

/// For a cmdlet that is not known, of which modules bring thousands.
pub fn sounds_destructive(name: &str) -> bool {
    let name = name.to_lowercase();
    let verb = name
        .split_once('-')
        .filter(|(_, noun)| noun.chars().all(char::is_alphanumeric))
        .map(|(verb, _)| verb);
    verb.is_some_and(|verb| among("remove delete drop clear reset revoke stop unregister uninstall", verb))
}

impl Cmdlet {
    pub fn bind(&self, arguments: &[Argument<Value>]) -> Bound<'static> {
        binding::bind(&binding::signature(self.signature), arguments)
    }
}
