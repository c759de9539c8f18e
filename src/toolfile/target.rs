//! Fills in an entry's title with what a command acts on.

use super::invocation::{Invocation, SCOPES};
use super::subcommand::{Found, Role};
use super::title::{KIND, NAMES, Title};
use crate::model::text::some_of;
use crate::shell::{among, file_name};

/// What the command acts on, and where: "volume pgdata in production". It may be empty.
pub fn fill_in(title: &Title, invocation: &Invocation, found: &Found) -> String {
    let names = names(invocation, found);
    let fill = |word: &String| match (word.as_str(), names.as_slice()) {
        (KIND, _) => kind(invocation, found),
        (NAMES, [kind, name]) => format!("{kind} {name}"),
        (NAMES, names) => some_of(names),
        _ => word.clone(),
    };
    let mut what: Vec<_> = title.object.iter().map(fill).filter(|word| !word.is_empty()).collect();
    // With `--all`, a lone noun from the command is a kind of thing: `delete pods --all`, `apps rm --all`.
    let lacks_noun = title.object.iter().all(|word| word.starts_with('{'));
    if lacks_noun && what.len() == 1 && names.len() <= 1 && invocation.has("--all", |_| true) {
        what.insert(0, "all".to_owned());
    }
    let scopes = invocation.scopes().map(|(name, value)| match name {
        "KUBECONFIG" => file_name(value),
        _ => value,
    });
    match (what.join(" "), scopes.collect::<Vec<_>>().join(", ")) {
        (what, scope) if what.is_empty() || scope.is_empty() => what + &scope,
        (what, scope) => format!("{what} in {scope}"),
    }
}

pub fn kind(invocation: &Invocation, found: &Found) -> String {
    let words = found.kinds.iter().flat_map(|&at| invocation.operands[at].word.split(['-', ':']));
    let is_verb = |word: &&str| among("delete terminate destroy purge remove stop batch", word);
    words.filter(|word| !is_verb(word)).collect::<Vec<_>>().join(" ")
}

pub fn names<'a>(invocation: &Invocation<'a>, found: &Found) -> Vec<&'a str> {
    let endings = "name -id -ids identifier bucket -url -arn topic volume target source";
    let names_it = |option: &str| {
        let is_usual =
            among("-f -s -t --tag --file", option) || endings.split(' ').any(|end| option.ends_with(end));
        (is_usual && !among(SCOPES, option)) || invocation.file.name_options.has(option)
    };
    let operands = invocation.operands.iter().skip(found.end).filter(|operand| match operand.role {
        Role::Plain => true,
        Role::MaybeValue(option) | Role::Value(option) => names_it(option),
    });
    operands.map(|operand| operand.word).filter(|word| !among("- .", word)).collect()
}
