//! Small helpers for the words in a title.

use crate::model::Secrets;

/// For a URL or an argument that may have a password in it.
pub fn masked(text: &str) -> String {
    Secrets::default().mask(text)
}

/// "a, b, c and 2 more".
pub fn some_of(names: &[impl AsRef<str>]) -> String {
    and_more(&names.iter().take(3).map(AsRef::as_ref).collect::<Vec<_>>().join(", "), names.len())
}

pub fn and_more(first_three: &str, total: usize) -> String {
    match total.saturating_sub(3) {
        0 => first_three.to_owned(),
        more => format!("{first_three} and {more} more"),
    }
}
