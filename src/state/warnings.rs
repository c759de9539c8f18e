//! The warnings that each session has been given, so that a lasting problem is reported once and not with
//! every call.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use super::paths::Paths;
use super::{files, notes};
use crate::model::text;

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("warnings")
}

fn marker(paths: &Paths, session: &str, warning: &str) -> PathBuf {
    folder(paths).join(text::sha256(format!("{session} {warning}")))
}

pub fn was_given(paths: &Paths, session: &str, warning: &str) -> bool {
    marker(paths, session, warning).exists()
}

/// Records the warning as given, and returns whether it is the first time. If it cannot be recorded, it is given again.
pub fn is_new(paths: &Paths, session: &str, warning: &str) -> bool {
    let _ = files::create_folder(&folder(paths));
    !File::create_new(marker(paths, session, warning))
        .is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

pub fn sweep(paths: &Paths) {
    for marker in files::children(&folder(paths)).filter(|marker| files::is_older(marker, notes::KEPT)) {
        let _ = fs::remove_file(marker);
    }
}
