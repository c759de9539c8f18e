//! What each session has been warned of, so that a lasting problem is told once and not with every call.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::PathBuf;

use super::{Paths, files, notes};
use crate::model::text;

fn folder(paths: &Paths) -> PathBuf {
    paths.state.join("warnings")
}

/// Whether the session has yet to hear this. If that cannot be noted, it hears it again.
pub fn is_new(paths: &Paths, session: &str, warning: &str) -> bool {
    let _ = files::create_folder(&folder(paths));
    let marker = folder(paths).join(text::sha256(format!("{session} {warning}")));
    !File::create_new(marker).is_err_and(|error| error.kind() == ErrorKind::AlreadyExists)
}

pub fn sweep(paths: &Paths) {
    for marker in files::children(&folder(paths)).filter(|marker| files::is_older(marker, notes::KEPT)) {
        let _ = fs::remove_file(marker);
    }
}
