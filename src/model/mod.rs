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

pub mod address;
mod agent;
mod at_risk;
mod authorship;
mod call;
mod change;
mod decision;
mod decision_form;
mod draft;
mod effect;
mod event;
pub mod form;
mod form_field;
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
mod scope;
mod secrets;
mod setup;
mod stakes;
mod status;
mod subject;
pub mod survival;
mod team_policy;
pub mod text;
mod timeline;
mod undo;
pub mod units;

pub(crate) use display_as_word;

pub use self::agent::{Agent, AgentNotice, AgentState, Message, MessageStatus, NoticeReason, Overlap, Wake};
pub use self::at_risk::{AtRisk, Ref, Tip};
pub use self::authorship::Authorship;
pub use self::call::{Action, Call, Origin, ShellLanguage};
pub use self::change::{Change, Edit, Hunk};
pub use self::decision::Decision;
pub use self::decision_form::{DecisionForm, Verb};
pub use self::draft::{Draft, Parked, Terms, Wait};
pub use self::effect::{Effect, EffectId, Opening};
pub use self::event::{Event, EventKind};
pub use self::grant::{Grant, GrantContext};
pub use self::json::Json;
pub use self::loss_notice::LossNotice;
pub use self::part::Part;
pub use self::project::Project;
pub use self::question::{Answer, Choice, Question, check_answers, check_questions};
pub use self::raw_path::RawPath;
pub use self::remote::Remote;
pub use self::request::{
    Asked, Decided, Decider, Delivery, Dialog, Diff, Ending, Kind, Lapse, LostFile, LostLines, NextMode,
    Request, State, Trigger, Undo, View, view,
};
pub use self::review::{Opinion, Review};
pub use self::rule::{EffectPattern, Mode, Rule, ToolPattern, Verdict};
pub use self::scope::Scope;
pub use self::secrets::{CREDENTIAL_STORES, MASK, Secrets};
pub use self::setup::{HookFormat, HostVersion, Setup};
pub use self::stakes::Stakes;
pub use self::status::Status;
pub use self::subject::Subject;
pub use self::team_policy::TeamPolicy;
pub use self::timeline::{ChangeKind, EntryKind, FileChange, FileDiff, TimelineEntry};
pub use self::undo::{LeftAlone, UndoOutcome};
#[cfg(test)]
pub use authorship::NoAuthorship;
#[cfg(test)]
pub use request::trials;
