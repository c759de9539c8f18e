//! Reads SQL for the statements that lose data. Strings and comments are never statements.

use super::wording::some_of;
use crate::model::EffectId::{self, DbDeleteRows, DbDrop};
use crate::shell::{UNKNOWN, among, is_gap};

/// Objects that hold data, unlike an index or a view.
const HOLDS_DATA: &str = "table database schema keyspace collection owned tablespace user role";

#[derive(Debug)]
pub struct Loss {
    pub id: EffectId,
    pub verb: &'static str,
    pub target: String,
    pub statement: String,
}

pub fn losses(sql: &str) -> Vec<Loss> {
    let (mut losses, mut created) = (Vec::new(), std::collections::HashSet::new());
    let (mut transaction, mut in_routine) = (None, false);
    for tokens in tokens(sql).split(|token| *token == ";") {
        let lower: Vec<String> = tokens.iter().map(|token| token.to_lowercase()).collect();
        let words: Vec<&str> = lower.iter().map(String::as_str).collect();
        match words.as_slice() {
            // The body of a trigger or a procedure is stored, and not run.
            ["end", next @ ..] if in_routine => {
                in_routine = next.first().is_some_and(|word| among("if loop case while", word))
            }
            _ if in_routine => {}
            ["create", ..] if words.contains(&"begin") => in_routine = true,
            ["begin" | "start", ..] if words.len() <= 2 => transaction = Some(losses.len()),
            ["commit" | "end", ..] => transaction = None,
            ["rollback"] => losses.truncate(transaction.take().unwrap_or(usize::MAX)),
            // What the script itself makes, it may drop. `IF NOT EXISTS` may well find it there.
            ["create", "table", name, ..] | ["create", "temp" | "temporary", "table", name, ..] => {
                created.insert((*name).to_owned());
            }
            _ => {
                losses.extend(executed(&words, tokens).iter().flat_map(|built| self::losses(built)));
                let found = starts(&words).filter_map(|at| loss(words.get(at..)?, tokens.get(at..)?)).next();
                losses.extend(found.filter(|(_, _, _, name)| !created.contains(&name.to_lowercase())).map(
                    |(id, verb, what, name)| Loss {
                        id,
                        verb,
                        target: format!("{what} {name}"),
                        statement: tokens.join(" ").replace(" ,", ","),
                    },
                ));
            }
        }
    }
    losses
}

/// The statement that `EXECUTE 'DROP TABLE ' || name` or `EXECUTE format(…)` puts together.
fn executed(words: &[&str], tokens: &[&str]) -> Option<String> {
    let after = words.iter().position(|word| *word == "execute")? + 1;
    let start = tokens.get(after..)?.iter().take(3).find_map(|token| token.strip_prefix('\''))?;
    let start = start.trim_end_matches('\'').replace("%I", "%s").replace("%s", &UNKNOWN.to_string());
    Some(if start.ends_with(' ') { format!("{start}{UNKNOWN}") } else { start })
}

/// Where a statement that runs may start: at the beginning, or inside `WITH`, `DO` and `EXPLAIN ANALYZE`.
fn starts<'a>(words: &'a [&str]) -> impl Iterator<Item = usize> + 'a {
    let nests = match words {
        ["explain", options @ ..] => options.iter().take(3).any(|word| among("analyze analyse", word)),
        [first, ..] => among("with do begin if", first),
        [] => false,
    };
    let may_start =
        |at: &usize| *at == 0 || words.get(at - 1).is_some_and(|before| !among("for on do", before));
    (0..if nests { words.len().min(2000) } else { 1 }).filter(may_start)
}

/// `words` are `tokens` in lower case. Returns the effect, its verb, and what it acts on by kind and name.
fn loss(words: &[&str], tokens: &[&str]) -> Option<(EffectId, &'static str, String, String)> {
    let names = |from: usize| {
        let skipped =
            words.iter().skip(from).take_while(|word| among("if exists table only from by column", word));
        let rest = tokens.get(from + skipped.count()..).unwrap_or_default();
        let listed = rest.chunks(2).scan(true, |more, pair| {
            std::mem::replace(more, pair.get(1) == Some(&",")).then(|| pair[0].trim_matches(['"', '`']))
        });
        some_of(&listed.collect::<Vec<_>>())
    };
    Some(match words {
        ["drop", kind, ..] if among(HOLDS_DATA, kind) => (DbDrop, "Drop", (*kind).to_owned(), names(2)),
        ["create", "or", "replace", "table", ..] => (DbDrop, "Replace", "table".into(), names(3)),
        ["truncate", next, ..] if *next != "(" => (DbDeleteRows, "Delete", "every row of".into(), names(1)),
        ["delete", ..] if words.iter().take(4).any(|word| *word == "from") => {
            let rows = if is_filtered(words) { "rows of" } else { "every row of" };
            (DbDeleteRows, "Delete", rows.into(), names(1))
        }
        ["update", ..] if words.contains(&"set") && !is_filtered(words) => {
            (DbDeleteRows, "Overwrite", "every row of".into(), names(1))
        }
        ["alter", "table", ..] => {
            let keeps_data = "constraint index key default not primary foreign check identity expression";
            let at = words.windows(2).position(|pair| pair[0] == "drop" && !among(keeps_data, pair[1]))?;
            (DbDrop, "Drop", format!("column {} of", names(at + 1).split(',').next()?), names(2))
        }
        _ => return None,
    })
}

/// Whether the statement has a `WHERE` of its own that leaves some rows out.
fn is_filtered(words: &[&str]) -> bool {
    let mut depth = 0;
    let at = words.iter().position(|word| {
        depth += i32::from(*word == "(") - i32::from(*word == ")");
        depth == 0 && *word == "where"
    });
    match at.and_then(|at| words.get(at + 1..)) {
        None | Some(["true" | "1"] | ["id", ">", "0"] | ["id", "is", "not", "null"]) => false,
        Some([left, "=", right]) => left != right,
        Some(_) => true,
    }
}

fn tokens(sql: &str) -> Vec<&str> {
    let is_word = |c: char| c.is_alphanumeric() || "_.".contains(c) || is_gap(c);
    let (mut tokens, mut rest) = (Vec::<&str>::new(), sql.trim_start());
    while let Some(first) = rest.chars().next() {
        let past = |closer: &str, from: usize| {
            rest.get(from..).and_then(|r| r.find(closer)).map_or(rest.len(), |at| from + at + closer.len())
        };
        // A client's own commands, such as `\c shop` and `.mode csv`, and `#` comments end with their line.
        let is_meta =
            first == '\\' || (".#".contains(first) && tokens.last().is_none_or(|last| *last == ";"));
        let (length, kept) = match first {
            _ if rest.starts_with("--") || is_meta => (past("\n", 1), false),
            _ if rest.starts_with("/*") => (past("*/", 2), false),
            _ if rest.starts_with("$$")
                && tokens.last().is_some_and(|last| last.eq_ignore_ascii_case("as")) =>
            {
                (past("$$", 2), true)
            }
            '\'' => (past("'", 1), true),
            '"' => (past("\"", 1), true),
            '`' => (past("`", 1), true),
            _ if is_word(first) => (rest.find(|c| !is_word(c)).unwrap_or(rest.len()), true),
            _ => (first.len_utf8(), true),
        };
        let (token, after) = rest.split_at(length);
        tokens.extend(kept.then_some(token));
        rest = after.trim_start();
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn statements_are_named_by_what_they_lose() {
        for (sql, expected) in [
            ("select 1; DROP TABLE IF EXISTS a, \"B\" CASCADE", "Drop table a, B"),
            ("truncate table only orders", "Delete every row of orders"),
            ("DELETE FROM t WHERE 1 = 1", "Delete every row of t"),
            ("delete from t where id = 4", "Delete rows of t"),
            ("update t set a = (select b from u where c)", "Overwrite every row of t"),
            ("alter table t drop constraint c, drop column fax, add b int", "Drop column fax of t"),
            ("with old as (delete from t returning *) select 1", "Delete every row of t"),
            ("explain analyze delete from t", "Delete every row of t"),
            ("\\c shop\ndrop schema public", "Drop schema public"),
            ("select 'it''s; drop table t' -- ; drop table t\n/* ; drop table t */", ""),
            ("explain delete from t; update t set a = 1 where id = 2; drop index i", ""),
            (
                "create trigger g after insert on a begin select 1; delete from b; end; drop table c",
                "Drop table c",
            ),
            ("create function f() returns void as $$ select 1; delete from t $$ language sql", ""),
            ("do $$ begin truncate t; end $$", "Delete every row of t"),
            (
                "do $$ declare r text; begin loop execute 'drop table ' || r; end loop; end $$",
                "Drop table \u{FFFFF}",
            ),
            ("do $$ begin execute format('truncate %I cascade', t); end $$", "Delete every row of \u{FFFFF}"),
            ("begin; delete from t; rollback", ""),
            ("create temp table t (a); drop table t", ""),
            ("with a as (select 1 for update) insert into t select 1 on conflict do update set b = 1", ""),
        ] {
            let titles: Vec<_> =
                losses(sql).iter().map(|loss| format!("{} {}", loss.verb, loss.target)).collect();
            assert_eq!(titles.join("; "), expected, "{sql}");
        }
    }
}
