//! The settings that an administrator gives a host, which win over the user's.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::Value;

use super::settings;
use crate::model::Setup;
use crate::state::files;

pub struct Managed {
    pub path: PathBuf,
    pub json: Value,
}

/// Each file that exists, weakest first.
pub fn read(setup: &Setup) -> Vec<Result<Managed>> {
    let paths = setup.managed_files.iter().flat_map(|path| files_at(setup.folder.join(path)));
    paths.filter_map(|path| read_one(setup, path).transpose()).collect()
}

fn files_at(path: PathBuf) -> Vec<PathBuf> {
    if !path.is_dir() {
        return vec![path];
    }
    let mut found: Vec<_> = files::children(&path).filter(|file| has_extension(file, "json")).collect();
    found.sort();
    found
}

fn read_one(setup: &Setup, path: PathBuf) -> Result<Option<Managed>> {
    let Some(text) = files::read_text(&path)? else { return Ok(None) };
    let parsed = match has_extension(&path, "toml") {
        true => toml::from_str(&text).map_err(Into::into),
        false => settings::parse(&text, setup.format),
    };
    let json = parsed.with_context(|| format!("cannot read {}", path.display()))?;
    Ok(Some(Managed { path, json }))
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension == wanted)
}
