//! What one statement loses. Throughout, `words` are a statement's `tokens` in lower case.

use crate::model::EffectId::{self, DbDeleteRows, DbDrop};
use crate::model::text::some_of;
use crate::shell::{UNKNOWN, among};
use crate::toolfile::Dialect;

/// Objects that hold data, unlike an index or a view.
const HOLDS_DATA: &str = "table database schema keyspace collection owned tablespace user role";

/// Statements that may have others inside them.
const NESTS: &str = "with do begin if else elsif for foreach while loop declare exception when prepare";

/// A `WHERE` is searched for a condition that is always true through so many pairs of parentheses.
const MAX_PARENTHESES: usize = 8;

pub struct Found {
    pub id: EffectId,
    pub verb: &'static str,
    /// What goes before the name: "table", "every row of".
    pub kind: String,
    pub name: String,
}

/// The loss of the statement itself, or of each that runs inside it.
pub fn losses<'a>(
    words: &'a [&str],
    tokens: &'a [String],
    dialect: Dialect,
) -> impl Iterator<Item = Found> + 'a {
    let nests = match words {
        ["explain", options @ ..] => options.iter().take(3).any(|word| among("analyze analyse", word)),
        // SQL Server needs no semicolon between statements.
        [first, ..] => among(NESTS, first) || (dialect == Dialect::Sqlserver && !among("alter merge", first)),
        [] => false,
    };
    let starts_here = |at: &usize| {
        among("drop delete truncate update alter merge", words[*at])
            && !among("for on do key grant revoke deny commit ,", words[at - 1])
            && !(words[*at] == "drop" && words[at.saturating_sub(3)] == "alter")
    };
    let inner = (1..words.len()).filter(|_| nests).filter(starts_here);
    let bounds: Vec<usize> = [0].into_iter().chain(inner).chain([words.len()]).collect();
    (1..bounds.len()).filter_map(move |index| {
        let range = bounds[index - 1]..bounds[index];
        loss(&words[range.clone()], &tokens[range], dialect)
    })
}

fn loss(words: &[&str], tokens: &[String], dialect: Dialect) -> Option<Found> {
    let names = |from: usize| {
        let skipped = words.iter().skip(from).take_while(|word| {
            among("if exists table only from by column into ignore low_priority quick", word)
        });
        let rest = tokens.get(from + skipped.count()..).unwrap_or_default();
        let listed = rest.chunks(2).scan(true, |more, pair| {
            std::mem::replace(more, pair.get(1).is_some_and(|next| next == ",")).then(|| unquoted(&pair[0]))
        });
        some_of(&listed.collect::<Vec<_>>())
    };
    let rows = || if is_filtered(words) { "rows of" } else { "every row of" };
    let has = |pair: [&str; 2]| words.windows(2).any(|window| window == pair);
    let from_is_optional = matches!(dialect, Dialect::Sqlserver | Dialect::Oracle | Dialect::Bigquery);
    let (id, verb, kind, name) = match *words {
        ["drop", kind, ..] if among(HOLDS_DATA, kind) => (DbDrop, "Drop", kind.into(), names(2)),
        // The columns of that type go with it.
        ["drop", kind @ ("type" | "domain" | "extension"), .., "cascade"] => {
            (DbDrop, "Drop", kind.into(), names(2))
        }
        ["create", "or", "replace", kind @ ("table" | "schema" | "database"), ..] => {
            (DbDrop, "Replace", kind.into(), names(4))
        }
        ["truncate", next, ..] if next != "(" => (DbDeleteRows, "Delete", "every row of".into(), names(1)),
        ["insert", "overwrite", ..] => (DbDeleteRows, "Overwrite", "every row of".into(), names(2)),
        ["delete", "top", "(", _, ")", ..] => (DbDeleteRows, "Delete", "rows of".into(), names(5)),
        ["delete", _, ..] if from_is_optional || words.iter().take(8).any(|word| *word == "from") => {
            (DbDeleteRows, "Delete", rows().into(), names(1))
        }
        ["update", next, ..] if next != "set" && words.contains(&"set") && !is_filtered(words) => {
            (DbDeleteRows, "Overwrite", "every row of".into(), names(1))
        }
        ["merge", ..] if has(["then", "delete"]) => (DbDeleteRows, "Delete", "rows of".into(), names(1)),
        ["alter", "table", ..] if has(["delete", "where"]) || has(["truncate", "partition"]) => {
            (DbDeleteRows, "Delete", "rows of".into(), names(2))
        }
        ["alter", "table", ..] => {
            let keeps_data = "constraint index key default not primary foreign check identity expression";
            let at = words.windows(2).position(|pair| pair[0] == "drop" && !among(keeps_data, pair[1]))?;
            (DbDrop, "Drop", format!("column {} of", names(at + 1).split(',').next()?), names(2))
        }
        _ => return None,
    };
    Some(Found { id, verb, kind, name })
}

pub fn unquoted(name: &str) -> String {
    name.replace(['"', '`', '[', ']'], "")
}

/// Whether the statement has a `WHERE` of its own that leaves some rows out.
fn is_filtered(words: &[&str]) -> bool {
    let mut depth = 0;
    // Inside `WITH`, the statement ends at its closing parenthesis.
    let is_inside = |word: &&&str| {
        depth += i32::from(**word == "(") - i32::from(**word == ")");
        depth >= 0
    };
    let words = &words[..words.iter().take_while(is_inside).count()];
    let clause =
        split(words, "where").nth(1).and_then(|rest| split(rest, "returning order limit option").next());
    clause.is_some_and(|condition| !is_always_true(condition, 0))
}

fn is_always_true(condition: &[&str], depth: usize) -> bool {
    let holds = |term: &[&str]| match *term {
        ["true" | "1"] | ["not", "false" | "0"] | [_, "like", "'%'"] => true,
        ["id", ">", "0"] | ["id", ">", "=", "0" | "1"] | ["id", "is", "not", "null"] => true,
        // Two placeholders stand for two values.
        [left, "=", right] => left == right && left != "?",
        [left, "<", ">", right] | [left, "!", "=", right] => {
            left != right && [left, right].iter().all(|side| side.parse::<u64>().is_ok())
        }
        ["(", ref inner @ .., ")"] => depth < MAX_PARENTHESES && is_always_true(inner, depth + 1),
        _ => false,
    };
    split(condition, "or").any(|alternative| split(alternative, "and").all(holds))
}

/// Splits at those of the `separators` that are outside parentheses.
fn split<'a, 'w>(words: &'a [&'w str], separators: &'a str) -> impl Iterator<Item = &'a [&'w str]> {
    let mut depth = 0;
    words.split(move |word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth == 0 && among(separators, word)
    })
}

/// Whether it creates a trigger, a function or a procedure. A table may have a column of any such name.
pub fn defines_routine(words: &[&str]) -> bool {
    let kinds = "trigger function procedure proc event table view index";
    let mut head = words.iter().take(12).take_while(|word| **word != "(");
    words.first() == Some(&"create")
        && head.find(|word| among(kinds, word)).is_some_and(|kind| !among("table view index", kind))
}

/// How many `BEGIN` and `CASE` blocks are open after `words`, with `open` of them before.
pub fn open_blocks(words: &[&str], mut open: usize) -> usize {
    for (at, word) in words.iter().enumerate() {
        let (before, next) = (words[at.saturating_sub(1)], words.get(at + 1).copied().unwrap_or_default());
        match *word {
            // A parameter or a column may be called `begin` too.
            "begin" if !among("( , of @ set", before) && !among("tran transaction = ) ,", next) => open += 1,
            "case" if before != "end" => open += 1,
            "end" if !among("if loop while repeat", next) => open = open.saturating_sub(1),
            _ => {}
        }
    }
    open
}

/// The SQL that `EXECUTE 'DROP TABLE ' || name` or `EXECUTE format(…)` puts together. With
/// `runs_its_rows`, as before psql's `\gexec`, a `SELECT` does the same.
pub fn executed(words: &[&str], tokens: &[String], runs_its_rows: bool) -> Option<String> {
    let runs = |word: &&str| among("execute exec prepare", word) || (runs_its_rows && *word == "select");
    let after = words.iter().position(runs)? + 1;
    let mut strings = tokens[after..].iter().take(3).filter(|token| token.ends_with('\''));
    let (_, start) = strings.next()?.strip_suffix('\'')?.split_once('\'')?;
    let start = start.replace("''", "'").replace("%I", "%s").replace("%s", &UNKNOWN.to_string());
    Some(if start.ends_with(' ') { format!("{start}{UNKNOWN}") } else { start })
}
