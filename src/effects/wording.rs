//! Keeps credentials out of the words in a title.

use crate::model::Secrets;

/// For a URL or an argument that may have a password in it.
pub fn masked(text: &str) -> String {
    Secrets::default().mask(text)
}
