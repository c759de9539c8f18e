//! The words of the product as types. Nothing here does I/O.

/// Shows each variant as its name in lower case, as JSON and the config spell it.
macro_rules! display_as_word {
    ($($name:ty),*) => {$(
        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(&format!("{self:?}").to_lowercase())
            }
        }
    )*};
}
pub(crate) use display_as_word;

pub mod address;
mod agent;
mod at_risk;
mod authorship;
mod call;
mod change;
mod decision;
mod draft;
mod effect;
mod event;
pub mod form;
mod grant;
mod json;
pub mod last_words;
pub mod link;
mod loss_notice;
mod part;
pub mod patch;
mod project;
mod question;
mod raw_path;
pub mod record;
mod remote;
mod request;
mod review;
mod rule;
mod secrets;
mod setup;
mod stakes;
pub mod survival;
mod team_policy;
pub mod text;
mod timeline;
mod undo;
pub mod units;

pub use agent::{Agent, AgentNotice, AgentState, Message, MessageStatus, NoticeReason, Overlap, Wake};
pub use at_risk::{AtRisk, Ref, Tip};
pub use authorship::Authorship;
#[cfg(test)]
pub use authorship::NoAuthorship;
pub use call::{Action, Call, Origin, ShellLanguage};
pub use change::{Change, Edit, Hunk};
pub use decision::{Decision, DecisionForm, Verb};
pub use draft::{Draft, Parked, Terms, Wait};
pub use effect::{Effect, EffectId, Opening};
pub use event::{Event, EventKind};
pub use grant::{Grant, GrantContext, Scope, Subject};
pub use json::Json;
pub use loss_notice::LossNotice;
pub use part::Part;
pub use project::Project;
pub use question::{Answer, Choice, Question, check_answers, check_questions};
pub use raw_path::RawPath;
pub use remote::Remote;
#[cfg(test)]
pub use request::trials;
pub use request::{
    Asked, Decided, Decider, Delivery, Dialog, Diff, Ending, Kind, Lapse, LostFile, LostLines, NextMode,
    Request, State, Status, Trigger, Undo, View, view,
};
pub use review::{Opinion, Review};
pub use rule::{EffectPattern, Mode, Rule, ToolPattern, Verdict};
pub use secrets::{CREDENTIAL_STORES, MASK, Secrets};
pub use setup::Setup;
pub use stakes::Stakes;
pub use team_policy::TeamPolicy;
pub use timeline::{ChangeKind, EntryKind, FileChange, FileDiff, TimelineEntry};
pub use undo::{LeftAlone, UndoOutcome};
