//! The words of the product as types. Nothing here does I/O.

mod call;
mod effect;
mod part;
mod question;

pub use call::{Action, Call, Change, Origin};
pub use effect::{Effect, EffectId};
pub use part::Part;
pub use question::{Answer, Choice, Question, check_answers, check_questions};
