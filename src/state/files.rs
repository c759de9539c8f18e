//! Reading, replacing and locking files, safely against crashes and other processes.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAX_TEXT_SIZE: u64 = 64 << 20;

/// Reads a text file as editors save it, or returns `None` if there is none.
pub fn read_text(path: &Path) -> Result<Option<String>> {
    let read = || -> Result<Option<String>> {
        // Without O_NONBLOCK, a FIFO in a cloned repository would hang the hook.
        let mut file = match OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path) {
            Err(error) if is_absent(&error) => return Ok(None),
            opened => opened?,
        };
        let metadata = file.metadata()?;
        ensure!(metadata.is_file(), "it is not a regular file");
        ensure!(metadata.len() <= MAX_TEXT_SIZE, "it is larger than {} MB", MAX_TEXT_SIZE >> 20);
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        decode(bytes).map(Some)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// UTF-8 text without its byte order mark.
pub fn decode(mut bytes: Vec<u8>) -> Result<String> {
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        bail!("it is in UTF-16; save it as UTF-8");
    }
    if bytes.starts_with(b"\xEF\xBB\xBF") {
        bytes.drain(..3);
    }
    String::from_utf8(bytes).or_else(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        bail!("line {} is not UTF-8; save it as UTF-8", memchr::memchr_iter(b'\n', valid).count() + 1)
    })
}

/// Says whether there was a file to remove.
pub fn remove(path: &Path) -> Result<bool> {
    match fs::remove_file(path) {
        Err(error) if is_absent(&error) => Ok(false),
        removed => removed.map(|()| true).with_context(|| format!("cannot remove {}", path.display())),
    }
}

pub fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Reads a file that we can do without. `None` if it is missing or damaged.
pub fn read_json<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Replaces a short-lived file of ours. Readers see it whole, but it need not outlast a power cut.
pub fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    write_and_rename(path, &serde_json::to_vec(value)?, None)
}

/// Replaces a file so that a crash leaves the old or the new one whole.
pub fn replace(path: &Path, contents: &[u8], mode: u32) -> Result<()> {
    write_and_rename(path, contents, Some(mode))
}

fn write_and_rename(path: &Path, contents: &[u8], durable_mode: Option<u32>) -> Result<()> {
    let folder = path.parent().unwrap_or(Path::new("."));
    create_folder(folder)?;
    let write = || -> io::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        file.as_file_mut().write_all(contents)?;
        let Some(mode) = durable_mode else { return Ok(file.persist(path).map(drop)?) };
        file.as_file().set_permissions(Permissions::from_mode(mode))?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        File::open(folder)?.sync_all()
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

/// Creates a folder, and any missing above it, for this user alone.
pub fn create_folder(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.with_context(|| format!("cannot create {}", path.display()))
}

/// Opens a file for appending, creating it for this user alone.
pub fn append(path: &Path) -> Result<File> {
    path.parent().map(create_folder).transpose()?;
    let opened = OpenOptions::new().append(true).create(true).mode(0o600).open(path);
    opened.with_context(|| format!("cannot write {}", path.display()))
}

/// What is in a folder; nothing if it cannot be read.
pub fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Whether a file was last changed more than `age` ago.
pub fn is_older(path: &Path, age: Duration) -> bool {
    let changed = fs::symlink_metadata(path).and_then(|metadata| metadata.modified());
    changed.is_ok_and(|changed| changed.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Runs `work` while holding the lock at `path`, or gives up after `timeout`.
pub fn locked<T>(path: &Path, timeout: Duration, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mut lock = fd_lock::RwLock::new(append(path)?);
    let started = Instant::now();
    loop {
        match lock.try_write() {
            Ok(_held) => return work(),
            Err(error) if error.kind() != ErrorKind::WouldBlock => {
                return Err(error).with_context(|| format!("cannot lock {}", path.display()));
            }
            Err(_) if started.elapsed() >= timeout => {
                bail!("another process holds the lock {}; try again", path.display());
            }
            // flock has no timeout. Backing off keeps a crowd of waiters from starving the holder.
            Err(_) => thread::sleep(
                (started.elapsed() / 8).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            ),
        }
    }
}

/// Like [`read_json`], but a file from a later release is an error, so that it is not overwritten.
pub fn read_versioned<T: DeserializeOwned>(path: &Path, known: u32) -> Result<Option<T>> {
    read_json(path).map(|Versioned { version }| check_version(path, version, known)).transpose()?;
    Ok(read_json(path))
}

/// The one field that every release's file has. It tells a newer format from a damaged file.
#[derive(Deserialize)]
pub struct Versioned {
    pub version: u32,
}

/// Refuses a file that a later release wrote.
pub fn check_version(path: &Path, found: u32, known: u32) -> Result<()> {
    ensure!(
        found <= known,
        "{} has format version {found}, and this holdpoint reads up to {known}; upgrade holdpoint",
        path.display()
    );
    Ok(())
}
