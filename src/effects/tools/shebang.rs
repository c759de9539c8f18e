//! Tells the language of a file that is run by its path.

use crate::effects::operation::{Language, Syntax};
use crate::shell::{file_name, is_shell};

/// The language that the first line of `text` names, if it is one that can be read.
pub fn language_of(path: &str, text: &str) -> Option<Language> {
    let inline = |syntax| Some(Language::Inline { syntax, console: None });
    // Without such a line, the shell runs the file itself.
    let Some(line) = text.lines().next()?.strip_prefix("#!") else {
        return if path.ends_with(".py") { inline(Syntax::Python) } else { Some(Language::Shell) };
    };
    // The line may go through `env -S` or `uv run`.
    line.split_whitespace().map(file_name).find_map(|name| {
        match name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
            "python" | "pypy" | "uv" => inline(Syntax::Python),
            "node" | "nodejs" | "tsx" | "ts-node" | "bun" | "deno" => inline(Syntax::JavaScript),
            "pwsh" => Some(Language::Shell),
            name => (is_shell(name) && name != "fish").then_some(Language::Shell),
        }
    })
}
