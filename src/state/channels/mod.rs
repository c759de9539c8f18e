//! What is on disk for the channels.
//!
//! Their settings are a table of the config, which `settings` reads and `edit` changes. Each channel also
//! has `storage` in the state folder, with its token, its [`Outbox`] and its latest [`Failure`]s.

pub mod edit;
mod outbox;
mod settings;
mod storage;

pub use self::outbox::{Cursor, Outbox, PartialAnswers, Post, Receipt, Selection, Shown};
pub use self::settings::{Channels, Desktop, Name, Ntfy, Settings, Telegram, Webhook};
pub use self::storage::{Activity, Failure, clear_failures, forget, is_paused, pause, token};
