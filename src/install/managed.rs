//! The settings that an administrator gives a host, which win over the user's.

use std::path::PathBuf;

use serde_json::Value;

use super::settings;
use crate::model::Setup;
use crate::state::files;

pub struct Managed {
    pub path: PathBuf,
    pub json: Value,
}

/// Weakest first. A file that cannot be read or parsed is left out: the host reports it, and the user cannot mend it.
pub fn read(setup: &Setup) -> Vec<Managed> {
    let files_at = |path: PathBuf| {
        let mut found: Vec<PathBuf> =
            if path.is_dir() { files::children(&path).collect() } else { vec![path] };
        found.sort();
        found
    };
    let read = |path: PathBuf| {
        let text = files::read_text(&path).ok()??;
        let json = match path.extension()?.to_str()? {
            "toml" => toml::from_str(&text).ok()?,
            "json" => settings::parse(&text, setup.format).ok()?,
            _ => return None,
        };
        Some(Managed { path, json })
    };
    setup.managed_files.iter().flat_map(|path| files_at(setup.folder.join(path))).filter_map(read).collect()
}
