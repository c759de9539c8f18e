//! Other processes, from `/proc`.

use std::io::Read;
use std::path::PathBuf;

use procfs::process::{FDInfo, FDTarget, Process, all_processes};

use crate::platform::records::{OpenFile, Running, Start};

fn open(pid: u32) -> Option<Process> {
    Process::new(pid.try_into().ok()?).ok()
}

pub fn all() -> Vec<u32> {
    let all = all_processes().into_iter().flatten().flatten();
    all.map(|process| process.pid.cast_unsigned()).collect()
}

pub fn running(pid: u32) -> Option<Running> {
    let stat = open(pid)?.stat().ok().filter(|stat| !matches!(stat.state, 'Z' | 'X'))?;
    Some(Running { parent: stat.ppid.cast_unsigned(), start: Start::on_linux(stat.starttime) })
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    open(pid)?.exe().ok()
}

pub fn arguments(pid: u32) -> Vec<String> {
    words(pid, "cmdline").unwrap_or_default()
}

/// Each as `NAME=value`.
pub fn environment(pid: u32) -> Vec<String> {
    words(pid, "environ").unwrap_or_default()
}

/// The library's own `cmdline` fails as a whole for one word that is not UTF-8, as a prompt may be.
fn words(pid: u32, file: &str) -> Option<Vec<String>> {
    let mut bytes = Vec::new();
    open(pid)?.open_relative(file).ok()?.read_to_end(&mut bytes).ok()?;
    Some(String::from_utf8_lossy(&bytes).split_terminator('\0').map(str::to_owned).collect())
}

pub fn open_files(pid: u32) -> Vec<OpenFile> {
    let descriptors = open(pid).and_then(|process| process.fd().ok());
    descriptors.into_iter().flatten().flatten().filter_map(as_file).collect()
}

/// `None` for a pipe or a socket too.
pub fn open_file(pid: u32, descriptor: i32) -> Option<OpenFile> {
    as_file(open(pid)?.fd_from_fd(descriptor).ok()?)
}

fn as_file(descriptor: FDInfo) -> Option<OpenFile> {
    let FDTarget::Path(path) = descriptor.target else { return None };
    let deleted = path.to_str().and_then(|path| path.strip_suffix(" (deleted)")).map(PathBuf::from);
    Some(OpenFile { is_deleted: deleted.is_some(), path: deleted.unwrap_or(path) })
}
