//! A change to a file's text whose result can be worked out beforehand.

use std::rc::Rc;

/// Makes one text out of another. `None` if the result cannot be told.
pub type Transform = Rc<dyn Fn(&str) -> Option<String>>;

#[derive(Clone)]
pub struct Revision {
    pub transform: Transform,
    /// The call spells out the lines that go, as the edit tool does, so the agent knows of them.
    pub is_quoted: bool,
    /// What the same call adds to files. A line that is there has only moved.
    pub added: Rc<str>,
}

impl Revision {
    pub fn by(transform: Transform) -> Self {
        Self { transform, is_quoted: false, added: Rc::default() }
    }

    /// The file gets this text, which may have gaps.
    pub fn to(text: &str) -> Self {
        let text = text.to_owned();
        Self::by(Rc::new(move |_| Some(text.clone())))
    }
}

/// What a filter such as `head` prints.
pub struct Excerpt {
    /// Without one, it reads its input.
    pub file: Option<String>,
    pub transform: Transform,
}
