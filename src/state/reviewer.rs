//! The config's `[reviewer]` table.

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::files;
use super::paths::Paths;
use crate::model::{Effect, EffectPattern, units};

#[derive(Debug, Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reviewer {
    #[serde(default)]
    pub api: Api,
    pub url: String,
    pub model: String,
    #[serde(default)]
    pub role: Role,
    /// A file that holds the API key. The daemon gets no keys through its environment.
    key_file: Option<PathBuf>,
    #[serde(default = "default_timeout", deserialize_with = "units::time")]
    pub timeout: Duration,
    /// The longest reply, in tokens. A model's reasoning counts too.
    #[serde(default = "default_max_tokens")]
    pub max_tokens: NonZeroU32,
    /// Effects that only a person decides, beside `guard.*`.
    #[serde(default)]
    people_only: Vec<EffectPattern>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Api {
    #[default]
    OpenAi,
    Anthropic,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    #[default]
    Advise,
    Decide,
}

const fn default_timeout() -> Duration {
    Duration::from_mins(1)
}

const fn default_max_tokens() -> NonZeroU32 {
    const { NonZeroU32::new(2048).unwrap() }
}

impl Reviewer {
    /// Whether it may settle a held call that has these effects.
    pub fn may_decide(&self, effects: &[Effect]) -> bool {
        let needs_person = |effect: &Effect| {
            effect.id.is_guard() || self.people_only.iter().any(|pattern| pattern.matches(effect.id))
        };
        self.role == Role::Decide && !effects.iter().any(needs_person)
    }

    /// A relative `key_file` is in the state folder, which agents may not read.
    pub fn key(&self, paths: &Paths) -> Result<Option<String>> {
        let Some(file) = &self.key_file else { return Ok(None) };
        let in_home =
            file.strip_prefix("~").ok().zip(paths.home.as_ref()).map(|(rest, home)| home.join(rest));
        let path = in_home.unwrap_or_else(|| paths.state.join(file));
        let key = files::read_text(&path)?
            .with_context(|| format!("there is no {}; put the API key there", path.display()))?;
        Ok(Some(key.trim().to_owned()))
    }
}
