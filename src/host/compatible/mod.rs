//! Hosts that run the hooks in Claude Code's settings, or a copy of them, but have payloads and replies of
//! their own.
//!
//! holdpoint does not install into them. It still has to recognise them, because a reply that such a host
//! does not understand lets the call run. They differ so little that one type, [`CompatibleHost`], serves for
//! all. `known` has the settings for each, and `tools` reads their tool calls.
//!
//! [`CompatibleHost`]: host::CompatibleHost

mod host;
mod known;
mod tools;

pub use self::known::{CONTINUE, CURSOR, DEVIN, QWEN, VS_CODE};
pub use self::tools::{call, is_question};
