//! The two files that a [`TeamPolicy`] can come from: the system's, and this machine's copy of its hub's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use serde::{Deserialize, Serialize};

use super::files;
use super::paths::Paths;
use crate::model::text::toml_error;
use crate::model::{Rule, TeamPolicy};
use crate::platform::OS;

const VERSION: u32 = 1;
const COPY_VERSION: u32 = 1;
pub const OF_HUB: &str = "the hub's policy";

/// `team-policy.json`. It is there even if the hub has no policy, which tells that from not knowing.
#[derive(Serialize, Deserialize)]
pub struct Copy {
    version: u32,
    /// The hub's public key.
    pub hub: String,
    pub text: String,
}

pub fn parse(source: &str, text: String) -> Result<TeamPolicy> {
    if let Ok(files::Versioned { version }) = toml::from_str(&text) {
        files::check_version(Path::new(source), version, VERSION)?;
    }
    let policy: TeamPolicy =
        toml::from_str(&text).map_err(|error| anyhow!("{source}, {}", toml_error(&text, &error)))?;
    Rule::check_all(&policy.rules).context(source.to_owned())?;
    ensure!(
        policy.mode.is_none_or(|mode| !mode.stops_nothing()),
        "{source}: a team policy can only tighten, so its `mode` is \"guard\" or \"strict\""
    );
    Ok(TeamPolicy { source: source.to_owned(), text, ..policy })
}

pub fn of_system() -> Result<Option<TeamPolicy>> {
    let path = OS.team_policy_file();
    files::read_text(Path::new(path))?.map(|text| parse(path, text)).transpose()
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("team-policy.json")
}

/// Whether or not it can be used.
pub fn has_copy(paths: &Paths) -> bool {
    path(paths).exists()
}

/// `None` if it is missing or damaged.
pub fn copy(paths: &Paths) -> Result<Option<Copy>> {
    files::read_versioned(&path(paths), COPY_VERSION)
}

pub fn save(paths: &Paths, hub: &str, text: &str) -> Result<()> {
    let copy = Copy { version: COPY_VERSION, hub: hub.to_owned(), text: text.to_owned() };
    files::replace(&path(paths), &serde_json::to_vec(&copy)?, 0o600)
}

pub fn forget(paths: &Paths) -> Result<()> {
    files::remove(&path(paths)).map(drop)
}
