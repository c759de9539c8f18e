//! The `[channels]` table of the config. Its keys are public.
//!
//! [`Channels`] is the whole table, and [`Settings`] is the part for one channel, which a [`Name`] selects.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::{display_as_word, units};
use crate::platform::{OS, Os, variable};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, clap::ValueEnum)]
pub enum Name {
    /// Push notifications with Approve and Deny buttons; needs no account
    Ntfy,
    /// Your own bot, which can also make grants, deny with a reason and show long plans
    Telegram,
    /// A notification on this computer
    Desktop,
    /// Signed events, posted to a URL of yours
    Webhook,
}

impl Name {
    pub const ALL: [Self; 4] = [Self::Ntfy, Self::Telegram, Self::Desktop, Self::Webhook];

    /// The advice for a channel whose settings cannot be repaired.
    pub fn how_to_reset(self) -> String {
        format!("run `holdpoint channel remove {self}`, then `holdpoint channel add {self}`")
    }
}

display_as_word!(Name);

#[derive(Debug, Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Channels {
    /// How long a phone stays silent about a request that is already shown in a terminal or an inbox.
    #[serde(deserialize_with = "units::time")]
    pub delay: Duration,
    /// From this length on, the end of an agent's turn is worth a notification.
    #[serde(deserialize_with = "units::time")]
    pub long_turn: Duration,
    ntfy: Option<Ntfy>,
    telegram: Option<Telegram>,
    desktop: Option<Desktop>,
    webhook: Option<Webhook>,
}

impl Default for Channels {
    fn default() -> Self {
        Self {
            delay: Duration::from_secs(20),
            long_turn: Duration::from_mins(2),
            ntfy: None,
            telegram: None,
            desktop: None,
            webhook: None,
        }
    }
}

impl Channels {
    pub fn get(&self, name: Name) -> Option<Settings> {
        match name {
            Name::Ntfy => self.ntfy.clone().map(Settings::Ntfy),
            Name::Telegram => self.telegram.clone().map(Settings::Telegram),
            Name::Desktop => self.desktop.clone().map(Settings::Desktop),
            Name::Webhook => self.webhook.clone().map(Settings::Webhook),
        }
    }

    pub fn is_empty(&self) -> bool {
        Name::ALL.iter().all(|name| self.get(*name).is_none())
    }

    /// Whether this channel is told when an agent finishes or needs a person.
    pub fn reports_agents(&self, name: Name) -> bool {
        let agents = match self.get(name) {
            Some(Settings::Ntfy(ntfy)) => ntfy.agents,
            Some(Settings::Telegram(telegram)) => telegram.agents,
            Some(Settings::Desktop(desktop)) if Desktop::is_here() => desktop.agents,
            Some(Settings::Webhook(webhook)) => webhook.agents,
            _ => return false,
        };
        agents.unwrap_or(true)
    }

    /// Whether any channel is, so that an agent's notice needs a daemon.
    pub fn follow_agents(&self) -> bool {
        Name::ALL.into_iter().any(|name| self.reports_agents(name))
    }

    /// Whether a person can write to agents through a channel, so that a running agent needs a daemon.
    pub fn take_messages(&self) -> bool {
        self.reports_agents(Name::Telegram)
    }

    /// Whether someone would be told of a request. A webhook may feed nothing but a log.
    pub fn reach_a_person(&self) -> bool {
        self.ntfy.is_some() || self.telegram.is_some() || (self.desktop.is_some() && Desktop::is_here())
    }
}

/// One channel's table.
#[derive(Debug, Clone, Serialize)]
#[serde(untagged)]
pub enum Settings {
    Ntfy(Ntfy),
    Telegram(Telegram),
    Desktop(Desktop),
    Webhook(Webhook),
}

impl Settings {
    pub const fn name(&self) -> Name {
        match self {
            Self::Ntfy(_) => Name::Ntfy,
            Self::Telegram(_) => Name::Telegram,
            Self::Desktop(_) => Name::Desktop,
            Self::Webhook(_) => Name::Webhook,
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Ntfy {
    #[serde(default = "Ntfy::public_server")]
    pub server: String,
    pub topic: String,
    /// Where the buttons post. Without it there are none.
    pub reply_topic: Option<String>,
    /// `false` leaves the agents out. It is not serialised, so changing it keeps the outbox and its buttons.
    #[serde(default, skip_serializing)]
    pub agents: Option<bool>,
}

impl Ntfy {
    pub fn public_server() -> String {
        "https://ntfy.sh".to_owned()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Telegram {
    #[serde(default = "Telegram::public_server")]
    pub server: String,
    /// The one user who may decide, and the one chat in which they may.
    pub user: i64,
    pub chat: i64,
    #[serde(default, skip_serializing)]
    pub agents: Option<bool>,
}

impl Telegram {
    pub fn public_server() -> String {
        "https://api.telegram.org".to_owned()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Desktop {
    #[serde(default, skip_serializing)]
    pub agents: Option<bool>,
}

impl Desktop {
    /// Whether this login has a display. A session bus proves nothing, as a login over SSH has one too.
    pub fn is_here() -> bool {
        OS == Os::Mac || variable("DISPLAY").or(variable("WAYLAND_DISPLAY")).is_some()
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Webhook {
    pub url: String,
    #[serde(default, skip_serializing)]
    pub agents: Option<bool>,
}
