//! Other processes, from the kernel. No program is run, as a sandbox may refuse to start `ps`.
//!
//! `sysinfo` lists every process to look up one, so it serves only where `proc_pidinfo` has no answer.

use std::ffi::OsString;
use std::fs;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use proc_pidinfo::{
    Fd, Pid, ProcBSDInfo, ProcBSDShortInfo, ProcFDInfo, VnodeFdInfoWithPath, proc_pidfdinfo, proc_pidinfo,
    proc_pidinfo_list,
};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use crate::platform::records::{OpenFile, Running, Start};

/// The machine's own zone, whatever `TZ` says.
static ZONE: LazyLock<TimeZone> = LazyLock::new(|| {
    let rules = fs::read("/etc/localtime").unwrap_or_default();
    TimeZone::tzif("local", &rules).unwrap_or(TimeZone::UTC)
});

pub fn all() -> Vec<u32> {
    let system = load(ProcessesToUpdate::All, ProcessRefreshKind::nothing());
    system.iter().flat_map(|system| system.processes().keys()).map(|pid| pid.as_u32()).collect()
}

pub fn running(pid: u32) -> Option<Running> {
    let short: ProcBSDShortInfo = proc_pidinfo(Pid(pid)).ok()??;
    // Only a process of this user tells its start, and a lineage must get past `sudo` and `login`.
    let start = start(pid).unwrap_or(Timestamp::UNIX_EPOCH);
    (short.pbsi_status != libc::SZOMB)
        .then(|| Running { parent: short.pbsi_ppid.0, start: Start::on_mac(start, ZONE.clone()) })
}

fn start(pid: u32) -> Option<Timestamp> {
    let full: ProcBSDInfo = proc_pidinfo(Pid(pid)).ok()??;
    Timestamp::from_microsecond((full.pbi_start_tvsec * 1_000_000 + full.pbi_start_tvusec).cast_signed()).ok()
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    read(pid, |process| process.exe().map(PathBuf::from))?
}

pub fn arguments(pid: u32) -> Vec<String> {
    read(pid, |process| as_text(process.cmd())).unwrap_or_default()
}

/// Each as `NAME=value`.
pub fn environment(pid: u32) -> Vec<String> {
    read(pid, |process| as_text(process.environ())).unwrap_or_default()
}

fn read<T>(pid: u32, pick: impl FnOnce(&sysinfo::Process) -> T) -> Option<T> {
    let (pid, always) = (sysinfo::Pid::from_u32(pid), UpdateKind::Always);
    // One system call returns all three.
    let wanted = ProcessRefreshKind::nothing().with_exe(always).with_cmd(always).with_environ(always);
    load(ProcessesToUpdate::Some(&[pid]), wanted)?.process(pid).map(pick)
}

fn load(processes: ProcessesToUpdate, wanted: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(processes, false, wanted);
    Some(system)
}

fn as_text(words: &[OsString]) -> Vec<String> {
    words.iter().map(|word| word.to_string_lossy().into_owned()).collect()
}

pub fn open_files(pid: u32) -> Vec<OpenFile> {
    let descriptors: Vec<ProcFDInfo> = proc_pidinfo_list(Pid(pid)).unwrap_or_default();
    descriptors.iter().filter_map(|descriptor| open_file(pid, descriptor.proc_fd.0)).collect()
}

/// `None` for a pipe or a socket too.
pub fn open_file(pid: u32, descriptor: i32) -> Option<OpenFile> {
    let file: VnodeFdInfoWithPath = proc_pidfdinfo(Pid(pid), Fd(descriptor)).ok()??;
    Some(OpenFile { path: file.path().ok()?.into(), is_deleted: file.pvip.vip_vi.vi_stat.vst_nlink == 0 })
}
