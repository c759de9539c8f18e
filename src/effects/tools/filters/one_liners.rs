//! Reads the usual one-line programs of Perl and awk, and the arguments of grep, `head` and `tail`.

use super::program::{Action, Address, Lines, Pattern, Program, Step, delimited};
use crate::shell::{Args, among};

/// `perl -p` or `-n` with substitutions, or with `print if …`.
pub fn perl(args: &Args, script: &str) -> Option<Program> {
    args.has("-p -n").then_some(())?;
    let (mut rest, mut steps) = (script.trim(), Vec::new());
    while let Some(substitution) = rest.strip_prefix('s') {
        let (action, after) = perl_substitution(substitution)?;
        steps.push(Step::new(Lines::All, false, action));
        rest = after.trim_start_matches([' ', '\n', ';']);
    }
    if !rest.is_empty() {
        let (lines, is_negated) =
            match rest.trim_end_matches(';').strip_prefix("print")?.trim().split_once(' ') {
                Some(("if", test)) => condition(test, "$.")?,
                Some(("unless", test)) => {
                    condition(test, "$.").map(|(lines, is_negated)| (lines, !is_negated))?
                }
                _ if among("print print;", rest) => (Lines::All, false),
                _ => return None,
            };
        steps.push(Step::new(lines, is_negated, Action::Print));
    }
    Some(Program { steps, is_quiet: !args.has("-p"), is_whole: args.has("-0") })
}

/// What follows the `s`, and what is left after the substitution.
fn perl_substitution(text: &str) -> Option<(Action, &str)> {
    let delimiter = text.chars().next().filter(|c| "/|#!@,".contains(*c))?;
    let (pattern, rest) = delimited(&text[1..], delimiter)?;
    let (replacement, rest) = delimited(rest, delimiter)?;
    let (flags, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    flags.chars().all(|flag| "gimsx".contains(flag)).then_some(())?;
    let groups = (1..10).flat_map(|group| ['$', '\\'].map(|sign| (format!("{sign}{group}"), group)));
    let replacement =
        groups.fold(replacement, |text, (name, group)| text.replace(&name, &format!("${{{group}}}")));
    let action = Action::Substitute {
        pattern: Pattern::new(pattern).with(&flags.replace('g', "")),
        replacement: replacement.replace("$&", "${0}").replace("$_", "${0}").replace("\\n", "\n"),
        is_global: flags.contains('g'),
    };
    Some((action, rest))
}

/// One condition, or one action that has no `print` and so leaves nothing.
pub fn awk(script: &str) -> Option<Program> {
    let script = script.trim();
    let action = script.strip_prefix('{').and_then(|action| action.strip_suffix('}'));
    if action.is_some_and(|action| !action.contains(['{', '}']) && !action.contains("print")) {
        return Some(Program { is_quiet: true, ..Program::default() });
    }
    let test =
        ["{print}", "{ print }"].iter().find_map(|action| script.strip_suffix(action)).unwrap_or(script);
    let (lines, is_negated) = condition(&test.replace("FNR", "NR"), "NR")?;
    Some(keep(lines, is_negated))
}

/// `/pattern/`, `!/pattern/`, or a comparison of the line's number. Gives the lines, and whether it negates them.
fn condition(test: &str, counter: &str) -> Option<(Lines, bool)> {
    let test = test.trim();
    if let Some(rest) = test.trim_start_matches(['!', ' ']).strip_prefix('/') {
        let (pattern, rest) = delimited(rest, '/')?;
        let lines = Lines::One(Address::Matching(Pattern::new(pattern)));
        return rest.is_empty().then_some((lines, test.starts_with('!')));
    }
    let comparison = test.strip_prefix(counter)?.trim_start();
    let (operator, number) = comparison.split_at(comparison.find(|c| !"<>=!".contains(c))?);
    let number: usize = number.trim().parse().ok()?;
    Some(match operator {
        "==" | "!=" => (Lines::One(Address::Number(number)), operator == "!="),
        "<" | ">=" => (from(number), operator == "<"),
        ">" | "<=" => (from(number.saturating_add(1)), operator == "<="),
        _ => return None,
    })
}

pub fn grep(program: &str, args: &Args, patterns: &[&str]) -> Option<Program> {
    args.options
        .iter()
        .all(|(name, _)| among("-e -v -i -E -F -h --regexp --invert-match", name))
        .then_some(())?;
    let pattern = if program == "fgrep" || args.has("-F") {
        Pattern::new(patterns.iter().map(|text| regex_lite::escape(text)).collect::<Vec<_>>().join("|"))
    } else if program == "egrep" || args.has("-E") {
        Pattern::posix(&patterns.join("|"), true)
    } else {
        Pattern::posix(&patterns.join("\\|"), false)
    };
    let matching = Address::Matching(pattern.with(if args.has("-i") { "i" } else { "" }));
    Some(keep(Lines::One(matching), args.has("-v --invert-match")))
}

pub fn head_or_tail(program: &str, args: &Args) -> Option<Program> {
    // `-25` has been taken for two options.
    let others = args.options.iter().filter(|(name, _)| !among("-n --lines", name));
    let digits: String = others.map(|(name, _)| name.trim_start_matches('-')).collect();
    let given = match args.value("-n --lines") {
        Some(count) if digits.is_empty() => count,
        _ if digits.is_empty() => "10",
        _ => &digits,
    };
    let count: usize = given.trim_start_matches(['+', '-']).parse().ok()?;
    let last = || Some(Lines::Range(Address::FromEnd(count.checked_sub(1)?), Address::Number(usize::MAX)));
    Some(match program {
        "head" if given.starts_with('-') => keep(last()?, true),
        "head" => keep(from(count.saturating_add(1)), true),
        _ if given.starts_with('+') => keep(from(count), false),
        _ => keep(last()?, false),
    })
}

fn from(number: usize) -> Lines {
    Lines::Range(Address::Number(number.max(1)), Address::Number(usize::MAX))
}

fn keep(lines: Lines, is_negated: bool) -> Program {
    Program::of(Step::new(lines, !is_negated, Action::Delete))
}
