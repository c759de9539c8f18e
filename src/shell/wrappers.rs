//! What is left of a command when a wrapper such as `sudo` or `ssh` is taken off. The world knows which
//! programs are wrappers.

use super::args::quote;
use super::command::Location;

pub struct Unwrapped {
    pub inner: Inner,
    pub location: Location,
    pub environment: Vec<(String, String)>,
    /// The wrapper changes how, where or as whom the command runs.
    pub alters: bool,
    /// The wrapper without its command, where its options do something of their own.
    pub own_words: Option<Vec<String>>,
    /// If not, it may be no wrapper at all: the whole command runs as it is, and the inner one may.
    pub is_trusted: bool,
}

pub enum Inner {
    Words(Vec<String>),
    Script(String),
}

impl Inner {
    pub fn into_script(self) -> String {
        match self {
            Self::Words(words) => words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" "),
            Self::Script(script) => script,
        }
    }
}
