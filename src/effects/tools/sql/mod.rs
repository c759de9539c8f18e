//! Reads SQL for the statements that lose data. Strings and comments are never statements.
//!
//! `tokens` splits a script into statements by the lexical rules of its dialect, `statement` says what
//! one statement loses, and [`losses`] follows what spans several: transactions, tables that the script
//! makes itself, and the bodies of routines. There is no parser, so that syntax which no grammar knows
//! cannot hide the `DROP` beside it, and the time is linear in the length of the script.

mod statement;
#[cfg(test)]
mod tests;
mod tokens;

use std::collections::HashSet;

use self::statement::Found;
use crate::model::EffectId;
use crate::shell::among;
use crate::toolfile::Dialect;

/// A script with none of these words loses nothing, and is not tokenized.
const VERBS: [&str; 6] = ["drop", "delete", "truncate", "update", "replace", "overwrite"];

/// How deep SQL is followed into the strings that other SQL executes.
const MAX_DEPTH: usize = 3;

#[derive(Debug, PartialEq, Eq, Hash, Clone)]
pub struct Loss {
    pub id: EffectId,
    pub verb: &'static str,
    pub target: String,
    /// Its tokens, with a space between them. Grants hold this spelling.
    pub statement: String,
}

pub fn losses(sql: &str, dialect: Dialect) -> Vec<Loss> {
    let lower = sql.to_ascii_lowercase();
    if !VERBS.iter().any(|verb| lower.contains(verb)) {
        return Vec::new();
    }
    let mut losses = Script::read(sql, dialect, 0);
    // Dialects disagree on where a string or a comment ends, and MySQL most of all.
    if dialect == Dialect::Unknown && (sql.contains(['\\', '#']) || sql.contains("/*")) {
        let known: HashSet<String> = losses.iter().map(|loss| loss.target.clone()).collect();
        losses.extend(
            Script::read(sql, Dialect::Mysql, 0).into_iter().filter(|loss| !known.contains(&loss.target)),
        );
    }
    losses
}

/// The files that a script tells its client to run: `\i a.sql`, `source a.sql`, `.read a.sql`, `@a.sql`.
pub fn included(sql: &str) -> impl Iterator<Item = &str> {
    let includes = r"\i \ir \include \. source .read :r !source";
    let files = sql.split(['\n', ';']).filter_map(move |line| match line.trim().split_once([' ', '\t']) {
        Some((command, file)) => among(includes, &command.to_ascii_lowercase()).then_some(file),
        None => line.trim().strip_prefix('@'),
    });
    files.map(|file| file.trim().trim_matches(['\'', '"']))
}

/// The files that a script tells its client to fill: `\o a.txt`, `.once a.csv`, `.backup main a.db`.
pub fn written(sql: &str) -> impl Iterator<Item = String> {
    sql.lines().filter_map(|line| {
        let (command, rest) = line.trim_start_matches([';', ' ', '\t']).split_once([' ', '\t'])?;
        let mut words =
            among(r"\o \out \g .output .once .backup .save", command).then(|| shlex::split(rest))??;
        let is_file = !words.iter().any(|word| word.starts_with('|') || among("--append stdout off", word));
        words.pop().filter(|last| is_file && !last.starts_with('-'))
    })
}

/// What the statements so far have done.
#[derive(Default)]
struct Script {
    dialect: Dialect,
    depth: usize,
    losses: Vec<Loss>,
    /// The tables that the script has made, which it may drop.
    created: HashSet<String>,
    /// How many losses there were when the open transaction began.
    transaction: Option<usize>,
    /// The blocks that are open in the body of a trigger or a procedure, which is stored and not run.
    open_blocks: usize,
}

impl Script {
    fn read(sql: &str, dialect: Dialect, depth: usize) -> Vec<Loss> {
        let mut script = Self { dialect, depth, ..Self::default() };
        let (statements, is_whole) = tokens::statements(sql, dialect);
        for (index, tokens) in statements.iter().enumerate() {
            let runs_its_rows =
                statements.get(index + 1).is_some_and(|next| next.starts_with(&["\\gexec".into()]));
            script.run(tokens, runs_its_rows);
        }
        if !is_whole {
            let (id, target) = (EffectId::ShellUnreadable, "SQL that cannot be read".into());
            let statement = "too many of its strings or comments are never closed".into();
            script.losses.push(Loss { id, verb: "Run", target, statement });
        }
        script.losses
    }

    fn run(&mut self, tokens: &[String], runs_its_rows: bool) {
        let lower: Vec<String> = tokens.iter().map(|token| token.to_lowercase()).collect();
        let words: Vec<&str> = lower.iter().map(String::as_str).collect();
        if self.open_blocks > 0 || statement::defines_routine(&words) {
            self.open_blocks = statement::open_blocks(&words, self.open_blocks);
            return;
        }
        self.follow_transaction(&words);
        if among(r"use \c \connect .open", words[0]) {
            self.created.clear();
        }
        // With `IF NOT EXISTS`, the table may well be an old one.
        if let ["create", "table", name, ..] | ["create", "temp" | "temporary", "table", name, ..] = *words
            && name != "if"
        {
            self.created.insert(statement::unquoted(name));
        }
        if let Some(built) =
            statement::executed(&words, tokens, runs_its_rows).filter(|_| self.depth < MAX_DEPTH)
        {
            self.losses.extend(Self::read(&built, self.dialect, self.depth + 1));
        }
        let is_own = |found: &Found| {
            !among("database schema", &found.kind) && self.created.contains(&found.name.to_lowercase())
        };
        if let Some(found) = statement::losses(&words, tokens, self.dialect).find(|found| !is_own(found)) {
            let (target, statement) =
                (format!("{} {}", found.kind, found.name), tokens.join(" ").replace(" ,", ","));
            self.losses.push(Loss { id: found.id, verb: found.verb, target, statement });
        }
    }

    fn follow_transaction(&mut self, words: &[&str]) {
        let undoes_ddl = matches!(self.dialect, Dialect::Postgres | Dialect::Sqlite | Dialect::Sqlserver);
        let modes = "transaction tran work deferred immediate exclusive isolation read";
        match *words {
            _ if self.dialect == Dialect::Clickhouse => {}
            // In SQL Server, a bare `BEGIN` opens a block.
            ["begin"] if self.dialect != Dialect::Sqlserver => self.transaction = Some(self.losses.len()),
            ["begin" | "start", mode, ..] if among(modes, mode) => self.transaction = Some(self.losses.len()),
            ["rollback" | "abort"] | ["rollback" | "abort", "work" | "transaction" | "tran"] => {
                self.losses.truncate(self.transaction.take().unwrap_or(usize::MAX));
            }
            // Whatever else ends the transaction, a later `ROLLBACK` undoes nothing.
            ["end" | r"\c" | r"\connect" | ".open", ..] => self.transaction = None,
            ["rollback" | "abort", ..] if !words.contains(&"to") => self.transaction = None,
            [first, ..]
                if !undoes_ddl && among("create alter drop truncate rename grant revoke lock", first) =>
            {
                self.transaction = None;
            }
            _ if words.contains(&"commit") => self.transaction = None,
            _ => {}
        }
    }
}
