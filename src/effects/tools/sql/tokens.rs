//! Splits a script into statements of tokens, with `sqlparser`'s tokenizer.
//!
//! A token is its text as it was written: a name with its qualifiers and quotes, a string with its
//! quotes, or one character of punctuation. A client's own command, such as `\c shop` or `.mode csv`, is a
//! statement that ends with its line.

use std::mem;

use sqlparser::tokenizer::{Location, Token, Tokenizer, Whitespace};

use crate::shell::is_gap;
use crate::toolfile::Dialect;

/// After an error the rest of the script is read again, so each costs its whole length.
const MAX_ERRORS: usize = 16;

/// The statements of `sql`, and whether that is all of them.
pub fn statements(sql: &str, dialect: Dialect) -> (Vec<Vec<String>>, bool) {
    let mut splitter = Splitter { dialect, ..Splitter::default() };
    let sql = if dialect == Dialect::Mysql { &with_semicolons(sql) } else { sql };
    splitter.read(sql, Rules { dialect, is_nested: false });
    splitter.end_statement();
    (splitter.statements, splitter.errors <= MAX_ERRORS)
}

/// Undoes `DELIMITER //`, which only the client understands.
fn with_semicolons(sql: &str) -> String {
    let mut delimiter = ";";
    let lines = sql.split_inclusive('\n').map(|line| match line.trim().split_once(' ') {
        Some((command, new)) if command.eq_ignore_ascii_case("delimiter") && !new.trim().contains(' ') => {
            delimiter = new.trim();
            ";".to_owned()
        }
        _ => line.replace(delimiter, ";"),
    });
    lines.collect()
}

#[derive(Default)]
struct Splitter {
    dialect: Dialect,
    statements: Vec<Vec<String>>,
    current: Vec<String>,
    /// How many tokens of `current` are on earlier lines.
    line_start: usize,
    /// The last token is a name, or the start of a client's command, that the next may continue.
    is_open: bool,
    errors: usize,
}

impl Splitter {
    /// A client goes on after a line that makes no sense, so an error skips only one character.
    fn read(&mut self, mut sql: &str, rules: Rules) {
        while self.errors <= MAX_ERRORS {
            let mut tokens = Vec::new();
            let result =
                Tokenizer::new(&rules, sql).with_unescape(false).tokenize_with_location_into_buf(&mut tokens);
            let end = tokens.last().map(|token| token.span.end);
            tokens.into_iter().for_each(|token| self.take(token.token, rules));
            if result.is_ok() {
                return;
            }
            self.errors += 1;
            let mut rest = end.map_or(sql, |end| from(sql, end)).chars();
            rest.next();
            sql = rest.as_str();
        }
    }

    fn take(&mut self, token: Token, rules: Rules) {
        let was_open = mem::take(&mut self.is_open);
        let nested = Rules { is_nested: true, ..rules };
        match token {
            Token::SemiColon => self.end_statement(),
            Token::Whitespace(Whitespace::Newline | Whitespace::SingleLineComment { .. }) => self.end_line(),
            // `\G` only sends what came before it, and after `\\` the line goes on as SQL.
            Token::Whitespace(_) if self.starts_with(r"\g") || self.current == ["\\"] => self.end_statement(),
            Token::Whitespace(_) | Token::CopyData { terminated: true, .. } => {}
            // Without its end marker, what follows `COPY … FROM STDIN` came in another argument.
            Token::CopyData { data, .. } => {
                self.end_statement();
                self.read(&data, nested);
            }
            Token::DollarQuotedString(body) if self.starts_with("do") && !rules.is_nested => {
                self.current.extend(["$".into(), "$".into()]);
                self.read(&body.value, nested);
                self.current.extend(["$".into(), "$".into()]);
            }
            Token::Backslash => {
                self.end_statement();
                self.current.push("\\".into());
                self.is_open = true;
            }
            Token::Word(_) | Token::Number(..) | Token::Period => {
                let text = token.to_string();
                // A quote ends a name, unless a period joins the next one on.
                let continues =
                    |last: &&mut String| was_open && (last.ends_with(['.', '\\']) || text.starts_with('.'));
                match self.current.last_mut().filter(continues) {
                    Some(last) => last.push_str(&text),
                    None => self.current.push(text),
                }
                self.is_open = true;
            }
            _ => match token.to_string() {
                string if string.contains(['\'', '"', '$']) => self.current.push(string),
                punctuation => self.current.extend(punctuation.chars().map(String::from)),
            },
        }
    }

    fn starts_with(&self, word: &str) -> bool {
        self.current.first().is_some_and(|first| first.eq_ignore_ascii_case(word))
    }

    fn end_line(&mut self) {
        let is_client_command = self.current.first().is_some_and(|first| first.starts_with(['\\', '.', '#']));
        let ends_batch = match (self.dialect, &self.current[self.line_start..]) {
            (Dialect::Sqlserver, [word]) => word.eq_ignore_ascii_case("go"),
            (Dialect::Oracle, [word]) => word == "/",
            _ => false,
        };
        if ends_batch {
            self.current.pop();
        }
        if is_client_command || ends_batch {
            self.end_statement();
        }
        self.line_start = self.current.len();
    }

    fn end_statement(&mut self) {
        self.line_start = 0;
        if !self.current.is_empty() {
            self.statements.push(mem::take(&mut self.current));
        }
    }
}

/// The text from a line and a column on.
fn from(text: &str, at: Location) -> &str {
    let line_start: usize = text.split_inclusive('\n').take(at.line as usize - 1).map(str::len).sum();
    let mut rest = text[line_start..].chars();
    rest.by_ref().take(at.column as usize - 1).for_each(drop);
    rest.as_str()
}

/// A dialect's lexical rules. `sqlparser`'s own dialects would link its whole parser into the binary, and
/// would not take a shell variable for part of a name.
#[derive(Debug, Clone, Copy)]
struct Rules {
    dialect: Dialect,
    /// The text comes from inside another token, so nothing in it is read a third time.
    is_nested: bool,
}

impl Rules {
    fn is_like_postgres(&self) -> bool {
        matches!(self.dialect, Dialect::Postgres | Dialect::Unknown)
    }
}

impl sqlparser::dialect::Dialect for Rules {
    fn is_identifier_start(&self, c: char) -> bool {
        c.is_alphabetic() || c == '_' || is_gap(c)
    }

    fn is_identifier_part(&self, c: char) -> bool {
        self.is_identifier_start(c) || c.is_numeric() || c == '$'
    }

    fn is_delimited_identifier_start(&self, c: char) -> bool {
        match c {
            '"' => !matches!(self.dialect, Dialect::Mysql | Dialect::Bigquery),
            '[' => matches!(self.dialect, Dialect::Sqlite | Dialect::Sqlserver),
            _ => c == '`',
        }
    }

    fn supports_string_literal_backslash_escape(&self) -> bool {
        matches!(self.dialect, Dialect::Mysql | Dialect::Bigquery | Dialect::Clickhouse | Dialect::Snowflake)
    }

    fn supports_string_escape_constant(&self) -> bool {
        self.is_like_postgres()
    }

    fn supports_triple_quoted_string(&self) -> bool {
        self.dialect == Dialect::Bigquery
    }

    fn supports_quote_delimited_string(&self) -> bool {
        self.dialect == Dialect::Oracle
    }

    /// Where this is true, `$$` opens no string.
    fn supports_dollar_placeholder(&self) -> bool {
        !self.is_like_postgres() && !matches!(self.dialect, Dialect::Snowflake | Dialect::Clickhouse)
    }

    fn supports_nested_comments(&self) -> bool {
        self.is_like_postgres() || matches!(self.dialect, Dialect::Sqlserver | Dialect::Clickhouse)
    }

    fn supports_hash_comment(&self) -> bool {
        matches!(self.dialect, Dialect::Mysql | Dialect::Bigquery | Dialect::Clickhouse)
    }

    fn requires_single_line_comment_whitespace(&self) -> bool {
        self.dialect == Dialect::Mysql
    }

    /// MySQL runs what is in `/*! … */`.
    fn supports_multiline_comment_hints(&self) -> bool {
        self.dialect == Dialect::Mysql
    }

    fn supports_numeric_prefix(&self) -> bool {
        self.dialect == Dialect::Mysql
    }

    fn supports_copy_from_stdin_data(&self) -> bool {
        self.dialect == Dialect::Postgres && !self.is_nested
    }
}
