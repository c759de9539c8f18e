//! Steps through a text without a regex, which would cost more to compile than the rest of a call.

pub fn from(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or_default()
}

/// The length of the run of `wanted` characters that `text` starts with.
pub fn run(text: &str, wanted: impl Fn(char) -> bool) -> usize {
    text.len() - text.trim_start_matches(wanted).len()
}

/// Each run of `wanted` characters, with its offset.
pub fn words(text: &str, wanted: fn(char) -> bool) -> impl Iterator<Item = (usize, &str)> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + from(text, end).find(wanted)?;
        end = start + run(from(text, start), wanted);
        Some((start, text.get(start..end)?))
    })
}

/// A reference to a secret, such as `$TOKEN`, is not one, and a reader needs to see it.
pub fn is_literal(value: &str) -> bool {
    value.chars().next().is_some_and(|c| c.is_ascii() && !"$`{<(=- ".contains(c))
}
