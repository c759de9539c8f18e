//! A channel's own folder: its token, whether it is paused, and its latest failures.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::settings::Name;
use crate::model::display_as_word;
use crate::state::files;
use crate::state::paths::Paths;

pub const VERSION: u32 = 1;
/// An empty file, which exists while the channel is paused.
const PAUSED: &str = "paused";

pub fn folder(paths: &Paths, name: Name) -> PathBuf {
    paths.state.join("channels").join(name.to_string())
}

#[derive(Serialize, Deserialize)]
struct TokenFile {
    version: u32,
    token: String,
}

/// A bot token, an access token or a signing secret.
pub fn token(paths: &Paths, name: Name) -> Result<Option<String>> {
    let path = folder(paths, name).join("token.json");
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    // The parser's own message could quote the token.
    let file: TokenFile = serde_json::from_str(&text)
        .map_err(|_| anyhow!("{} is damaged; {}", path.display(), name.how_to_reset()))?;
    files::check_version(&path, file.version, VERSION)?;
    Ok(Some(file.token))
}

pub fn save_token(paths: &Paths, name: Name, token: String) -> Result<()> {
    let contents = serde_json::to_vec(&TokenFile { version: VERSION, token })?;
    files::replace(&folder(paths, name).join("token.json"), &contents, 0o600)
}

/// Deletes all that is kept for a channel outside the config.
pub fn forget(paths: &Paths, name: Name) -> Result<()> {
    let folder = folder(paths, name);
    match fs::remove_dir_all(&folder) {
        Err(error) if files::is_absent(&error) => Ok(()),
        removed => removed.with_context(|| format!("cannot remove {}", folder.display())),
    }
}

/// Stops sending to a receiver that asked for that, until [`clear_failures`].
pub fn pause(paths: &Paths, name: Name) -> Result<()> {
    files::append(&folder(paths, name).join(PAUSED)).map(drop)
}

pub fn is_paused(paths: &Paths, name: Name) -> bool {
    folder(paths, name).join(PAUSED).exists()
}

/// For a channel that has just passed a test, or has new settings.
pub fn clear_failures(paths: &Paths, name: Name) {
    let _ = fs::remove_file(folder(paths, name).join(PAUSED));
    Activity::ALL.into_iter().for_each(|activity| Failure::clear(paths, name, activity));
}

/// The two things that a channel does. Each fails and recovers by itself.
#[derive(Debug, Clone, Copy)]
pub enum Activity {
    Sending,
    Listening,
}

impl Activity {
    pub const ALL: [Self; 2] = [Self::Sending, Self::Listening];
}

display_as_word!(Activity);

/// Why the last attempt at an activity failed. It is kept for `doctor` until one succeeds.
#[derive(Serialize, Deserialize)]
pub struct Failure {
    version: u32,
    pub at: Timestamp,
    pub why: String,
}

impl Failure {
    fn path(paths: &Paths, name: Name, activity: Activity) -> PathBuf {
        folder(paths, name).join(format!("{activity}-failure.json"))
    }

    pub fn last(paths: &Paths, name: Name, activity: Activity) -> Option<Self> {
        files::read_json(&Self::path(paths, name, activity))
    }

    pub fn record(paths: &Paths, name: Name, activity: Activity, why: &str) -> Result<()> {
        let failure = Self { version: VERSION, at: Timestamp::now(), why: why.to_owned() };
        files::write_json(&Self::path(paths, name, activity), &failure)
    }

    pub fn clear(paths: &Paths, name: Name, activity: Activity) {
        let _ = fs::remove_file(Self::path(paths, name, activity));
    }
}
