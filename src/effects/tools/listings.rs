//! Programs that print paths for another to act on: `find`, `ls`, and the filters after them.

use super::builder::{Builder, owned};
use crate::effects::operation::find::Find;
use crate::effects::operation::{Listing, Operation};
use crate::shell::{Args, Command, among};

pub fn find(out: &mut Builder, words: &[String]) {
    let (mut roots, words) = leading_options(words);
    let count = words.iter().take_while(|word| !word.starts_with('-') && !among("( !", word)).count();
    let (operands, expression) = words.split_at(count);
    roots.extend_from_slice(operands);
    let find = Find {
        roots: if roots.is_empty() { vec![".".into()] } else { roots },
        expression: expression.to_vec(),
    };
    find.roots.iter().for_each(|root| out.list(root));
    out.part.read_only = !find.has("-delete -exec -execdir -ok -okdir -fprint -fprint0 -fprintf -fls");
    if find.has("-delete") {
        out.push(Operation::DeleteFound(find.clone()));
    }
    out.push(Operation::PrintPaths(Listing::Find(find)));
}

/// Takes GNU's and BSD's options from before the roots. Returns the roots that `-f` gives, and the rest.
fn leading_options(mut words: &[String]) -> (Vec<String>, &[String]) {
    let is_flags = |word: &str| {
        word.strip_prefix('-')
            .is_some_and(|letters| letters.chars().all(|letter| "HLPEXdsx-O0123".contains(letter)))
    };
    let mut roots = Vec::new();
    loop {
        words = match words {
            [option, root, rest @ ..] if option.strip_suffix('f').is_some_and(is_flags) => {
                roots.push(root.clone());
                rest
            }
            [option, _, rest @ ..] if option == "-D" => rest,
            [option, rest @ ..] if is_flags(option) => rest,
            _ => return (roots, words),
        };
    }
}

/// Notes what `ls` or a filter prints, if that goes to another command.
pub fn note(out: &mut Builder) {
    let command = out.command;
    if command.shown {
        return;
    }
    let args = Args::parse(command.args(), "");
    let listing = match command.program() {
        "ls" if args.has("-a -A -R") => return,
        "ls" if args.operands.is_empty() => Listing::Words(vec!["*".into()]),
        "ls" => Listing::Words(owned(&args.operands)),
        _ if is_filter(command) => Listing::Subset(pattern(command.program(), &args)),
        _ => return,
    };
    out.push(Operation::PrintPaths(listing));
}

/// A filter only drops or reorders lines, so what goes into it covers what comes out.
pub fn is_filter(command: &Command) -> bool {
    let args = || Args::parse(command.args(), "-n -k -t");
    match command.program() {
        "grep" | "egrep" => args().operands.len() == 1 && !args().has("-o -r -R -e -f"),
        program => among("head tail sort uniq", program) && args().operands.is_empty(),
    }
}

/// What a `grep` for plain text keeps. With a regular expression, everything is taken to match.
fn pattern(program: &str, args: &Args) -> String {
    let text = args.first().unwrap_or_default().replace("\\.", ".");
    let text = text.trim_end_matches('$');
    let is_plain = args.options.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "._-".contains(c));
    if program.ends_with("grep") && is_plain {
        format!("*{}*", text.replace('.', "?"))
    } else {
        "*".to_owned()
    }
}
