//! A JavaScript plugin: a file that is all ours, with the binary's path on one line.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::settings::Edit;
use crate::state::files;

const BINARY_LINE: &str = "const HOLDPOINT = ";

pub struct Plugin {
    pub path: PathBuf,
    /// `None` if there is no file.
    text: Option<String>,
}

impl Plugin {
    /// Fails if someone else's file has our name.
    pub fn read(path: &Path) -> Result<Self> {
        let plugin = Self { path: path.to_owned(), text: files::read_text(path)? };
        let is_foreign = plugin.text.is_some() && plugin.program().is_none();
        ensure!(!is_foreign, "{} is not holdpoint's plugin; move it away, then try again", path.display());
        Ok(plugin)
    }

    /// The binary that it runs, if it is installed.
    pub fn program(&self) -> Option<PathBuf> {
        let value = self.text.as_ref()?.lines().find_map(|line| line.strip_prefix(BINARY_LINE))?;
        serde_json::from_str(value.trim_end().trim_end_matches(';')).ok()
    }

    /// What it would take for the file to hold `wanted`, or to be gone.
    pub fn edit_for(&self, wanted: Option<&str>) -> Option<Edit> {
        match (self.text.as_deref(), wanted) {
            (None, None) => None,
            (None, Some(_)) => Some(Edit::Added),
            (Some(_), None) => Some(Edit::Removed),
            (Some(old), Some(new)) => (!old.lines().eq(new.lines())).then_some(Edit::Updated),
        }
    }

    /// Writes or removes the file. Returns the path of the old one's backup, as the user may have edited it.
    pub fn write(&self, wanted: Option<&str>) -> Result<Option<PathBuf>> {
        let backup = self.path.with_added_extension("holdpoint-backup");
        if let Some(old) = &self.text {
            files::replace(&backup, old.as_bytes(), 0o644)?;
        }
        match wanted {
            Some(text) => files::replace(&self.path, text.as_bytes(), 0o644)?,
            None => _ = files::remove(&self.path)?,
        }
        Ok(self.text.is_some().then_some(backup))
    }
}

pub fn from_template(template: &str, binary: &Path) -> Result<String> {
    let path = serde_json::to_string(binary)?;
    Ok(template.replacen(&format!("{BINARY_LINE}\"holdpoint\""), &format!("{BINARY_LINE}{path}"), 1))
}
