//! How clients find the running daemon, and know that it is the one answering.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::files;
use super::paths::Paths;
use crate::platform::Process;

/// The response header in which the daemon repeats its nonce.
pub const NONCE_HEADER: &str = "holdpoint-instance";

const LONGEST_LOG: u64 = 1 << 20;

/// `daemon.json`, written by the daemon once it holds the socket.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Instance {
    pub process: Process,
    pub build: Build,
    pub nonce: String,
    /// It was started with a code for another inbox.
    #[serde(default)]
    pub is_joined: bool,
}

/// Ordered by age. Between two builds of one version, the executable's date decides.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Build {
    version: Vec<u32>,
    built: Option<std::time::SystemTime>,
}

impl Build {
    pub fn this() -> Self {
        let version = env!("CARGO_PKG_VERSION").split('.').filter_map(|number| number.parse().ok()).collect();
        let built = Paths::binary().ok().and_then(|binary| fs::metadata(binary).ok()?.modified().ok());
        Self { version, built }
    }
}

/// The answer to `GET /v1/status`.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub socket: PathBuf,
    pub pending: usize,
    /// Open inboxes, and anything else that follows the events.
    pub viewers: usize,
}

impl Instance {
    pub fn this(paths: &Paths) -> Result<Self> {
        let process = Process::find(std::process::id())
            .context("cannot look up this process; on Linux, mount /proc")?;
        Ok(Self {
            process,
            build: Build::this(),
            nonce: super::random_text(26)?,
            is_joined: super::join::is_joined(paths),
        })
    }

    /// The daemon that last started, whether or not it still runs.
    pub fn last(paths: &Paths) -> Option<Self> {
        files::read_json(&record(paths))
    }

    pub fn running(paths: &Paths) -> Option<Self> {
        Self::last(paths).filter(|instance| instance.process.is_alive())
    }

    pub fn announce(&self, paths: &Paths) -> Result<()> {
        files::write_json(&record(paths), self)
    }
}

pub fn record(paths: &Paths) -> PathBuf {
    paths.state.join("daemon.json")
}

pub fn socket(paths: &Paths) -> PathBuf {
    paths.state.join("daemon.sock")
}

pub fn database(paths: &Paths) -> PathBuf {
    paths.state.join("holdpoint.db")
}

pub fn log(paths: &Paths) -> PathBuf {
    paths.state.join("daemon.log")
}

/// Empties the log if it has grown too long.
pub fn trim_log(paths: &Paths) {
    if fs::metadata(log(paths)).is_ok_and(|metadata| metadata.len() > LONGEST_LOG) {
        let _ = File::create(log(paths));
    }
}
