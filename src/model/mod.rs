//! The words of the product as types. Nothing here does I/O.

mod call;
mod decision;
mod draft;
mod effect;
mod event;
mod grant;
mod part;
mod project;
mod question;
mod request;
mod rule;
mod secrets;
mod setup;
mod stakes;
pub mod text;
pub mod units;

pub use call::{Action, Call, Change, Origin};
pub use decision::{Decision, DecisionForm, Ending, Verb};
pub use draft::{Draft, Parked, Terms, Wait};
pub use effect::{Effect, EffectId};
pub use event::{Event, EventKind};
pub use grant::{Grant, Place, Scope, Subject};
pub use part::Part;
pub use project::Project;
pub use question::{Answer, Choice, Question, check_answers, check_questions};
pub use request::{BY_GRANT, BY_TERMINAL, Delivery, Diff, Kind, Request, Status, Undo};
pub use rule::{Mode, Rule, ToolPattern, Verdict};
pub use secrets::Secrets;
pub use setup::Setup;
pub use stakes::Stakes;
