//! Where holdpoint keeps things.

use std::env;
use std::path::{self, PathBuf};

use anyhow::{Context, Result};
use directories::{BaseDirs, ProjectDirs};

use crate::platform::variable;

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
pub struct Paths {
    /// Canonical, if it exists.
    pub home: Option<PathBuf>,
    /// The config file.
    pub config: PathBuf,
    /// The folder that holds everything else.
    pub state: PathBuf,
}

impl Paths {
    pub fn from_env() -> Result<Self> {
        let home = BaseDirs::new().map(|dirs| dirs.home_dir().to_owned());
        let home = home.map(|home| home.canonicalize().unwrap_or(home));
        if let Some(folder) = variable("HOLDPOINT_HOME") {
            let state = path::absolute(folder).context("HOLDPOINT_HOME is not a usable path")?;
            return Ok(Self { home, config: state.join("config.toml"), state });
        }
        let dirs = ProjectDirs::from("", "", "holdpoint")
            .context("cannot find your home folder; set HOME or HOLDPOINT_HOME")?;
        let state = dirs.state_dir().unwrap_or(dirs.data_local_dir()).to_owned();
        Ok(Self { home, config: dirs.config_dir().join("config.toml"), state })
    }

    /// On a hub, where one person's channels have their settings and their state.
    pub fn of_person(&self, name: &str) -> Self {
        let state = self.state.join("people").join(name);
        Self { home: self.home.clone(), config: state.join("config.toml"), state }
    }

    /// This executable. Once an upgrade has replaced it, Linux adds a suffix to its old path.
    pub fn binary() -> Result<PathBuf> {
        let path = env::current_exe().context("cannot find holdpoint's own executable")?;
        let replaced = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
        Ok(replaced.unwrap_or(path))
    }
}
