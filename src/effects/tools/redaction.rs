//! Whether a filter, given `NAME=value` lines or JSON, keeps the values back.

use crate::shell::{Args, among};

/// As much of a value as people show to tell one key from another.
const LONGEST_HINT: usize = 8;

/// Whether a search for `pattern` is a search for credentials.
pub fn seeks_secrets(pattern: &str) -> bool {
    let pattern = pattern.to_lowercase();
    let words =
        ["key", "secret", "token", "pass", "cred", "auth", "aws", "api", "database", "_url", "stripe"];
    !pattern.contains(char::is_alphabetic) || words.iter().any(|word| pattern.contains(word))
}

/// For `grep -o`: the match starts with the line and ends by the `=`.
pub fn by_grep(pattern: &str) -> bool {
    let (rest, classes) = take_classes(pattern);
    let spans_sign = |class: &&str| class.starts_with('^') != class.contains('=');
    let takes_value = rest.split_once('=').is_some_and(|(_, value)| value.contains('*'));
    rest.starts_with('^') && !rest.contains('.') && !classes.iter().any(spans_sign) && !takes_value
}

/// For sed: a substitution drops what follows the `=`, on every line or on those that name a secret.
pub fn by_sed(script: &str) -> bool {
    script.split(';').any(|command| {
        let Some((pattern, replacement)) = substitution(command.trim()) else { return false };
        let (pattern, _) = take_classes(pattern);
        let Some((name, value)) = pattern.split_once('=') else { return false };
        let drops_value = among(".* .+ ..*", value.trim_start_matches(')').trim_end_matches('$'));
        let spares_secrets = name.contains(char::is_uppercase) && !seeks_secrets(name);
        drops_value && !spares_secrets && !replacement.contains('&')
    })
}

/// For `awk -F=`: no rule prints a whole line, and values are only measured, tested or hinted at.
pub fn by_awk(script: &str) -> bool {
    let script: String = script.split_whitespace().collect();
    let prints_line =
        |rule: &str| (rule.ends_with("print") || rule.contains("print;")) && !rule.contains('#');
    let shows_value = |(at, _)| shows_value(&script[..at], &script[at + 1..]);
    // A pattern with no action prints the line too.
    script.ends_with('}')
        && !script.split('}').any(prints_line)
        && !script.match_indices('$').any(shows_value)
}

/// For the `--query` of a cloud's tool.
pub fn by_option(words: &[String]) -> bool {
    let is_narrow =
        |query: &str| query.starts_with("keys(") || query.starts_with("length(") || picks_plain_fields(query);
    Args::parse(words, "--query").value("--query").is_some_and(is_narrow)
}

/// Whether each path in a query ends in a field that only describes something, as `Runtime` and `[].name` do.
fn picks_plain_fields(query: &str) -> bool {
    const PLAIN: &str = "name arn runtime timeout size version versionid state status handler role type date modified \
        created updated expires expireson expiration enabled description layers architectures region location";
    let last_stage = query.rsplit('|').next().unwrap_or(query);
    last_stage.split(',').all(|path| {
        let field =
            path.rsplit(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty()).unwrap_or_default();
        !path.contains(['+', '(', '$', '/'])
            && PLAIN.split_whitespace().any(|ending| field.to_lowercase().ends_with(ending))
    })
}

/// For jq and yq: the last stage gives names, a count or plain fields.
pub fn by_query(filter: &str) -> bool {
    filter.rsplit('|').next().is_some_and(|last| among("keys keys[] keys_unsorted length", last.trim()))
        || picks_plain_fields(filter)
}

/// Whether the `$` between these two parts of an awk script lets a value out.
fn shows_value(before: &str, after: &str) -> bool {
    let rest = after.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_name = &after[..after.len() - rest.len()] == "1";
    let is_anchor = after.starts_with('/');
    let is_tested = ["length(", "if("].iter().any(|call| before.ends_with(call))
        || ["==", "!=", "~", "!~", "?"].iter().any(|operator| rest.starts_with(operator));
    let is_hint = before.ends_with("substr(") && takes_hint(rest);
    !(is_name || is_anchor || is_tested || is_hint)
}

/// Whether these last arguments of `substr` take only the first few characters.
fn takes_hint(arguments: &str) -> bool {
    (1..=LONGEST_HINT)
        .any(|length| (0..=1).any(|start| arguments.starts_with(&format!(",{start},{length})"))))
}

/// The pattern and the replacement of sed's `s` command.
fn substitution(command: &str) -> Option<(&str, &str)> {
    let mut rest = command.strip_prefix('s')?.chars();
    let delimiter = rest.next()?;
    rest.as_str().split_once(delimiter)
}

/// A pattern with `*` for each bracket expression and no escapes, and what the brackets held.
fn take_classes(pattern: &str) -> (String, Vec<&str>) {
    let mut pieces = pattern.split('[');
    let mut rest = pieces.next().unwrap_or_default().to_owned();
    let mut classes = Vec::new();
    for piece in pieces {
        let (class, after) = piece.split_once(']').unwrap_or((piece, ""));
        classes.push(class);
        rest.extend(["*", after]);
    }
    (rest.replace("\\w", "*").replace("\\S", ".").replace('\\', ""), classes)
}
