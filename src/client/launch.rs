//! Starting and stopping the daemon's process.

use std::env;
use std::io::{Read, Seek, SeekFrom};
use std::os::unix::net::UnixStream;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::Signal;

use super::transport::ANSWER_TIMEOUT;
use crate::platform::{by_short_path, variable, wait_until};
use crate::state::instance::{self, Build, Instance};
use crate::state::{Paths, files, join};

/// All that the daemon gets of its starter's environment, which may hold API keys.
const INHERITED: &[&str] = &[
    join::VARIABLE,
    "HOME",
    "PATH",
    "LANG",
    "TZ",
    "TMPDIR",
    "XDG_CONFIG_HOME",
    "XDG_STATE_HOME",
    "XDG_RUNTIME_DIR",
    "DBUS_SESSION_BUS_ADDRESS",
    "DISPLAY",
    "WAYLAND_DISPLAY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "ALL_PROXY",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "NO_PROXY",
    "all_proxy",
    "http_proxy",
    "https_proxy",
    "no_proxy",
];

/// The daemon that can be used as it is: alive, listening, and no older than this executable.
pub fn usable(paths: &Paths) -> Option<Instance> {
    let listens = || by_short_path(&instance::socket(paths), |path| UnixStream::connect(path)).is_ok();
    let has_its_code = |instance: &Instance| instance.is_joined || variable(join::VARIABLE).is_none();
    Instance::running(paths)
        .filter(|instance| instance.build >= Build::this() && has_its_code(instance) && listens())
}

/// Starts a daemon unless a usable one runs. Of any number of callers at once, one does.
pub fn ensure(paths: &Paths) -> Result<Instance> {
    if let Some(instance) = usable(paths) {
        return Ok(instance);
    }
    files::locked(&paths.state.join("start.lock"), ANSWER_TIMEOUT, || {
        if let Some(instance) = usable(paths) {
            return Ok(instance);
        }
        stop(paths)?;
        // A go-between starts it and exits, so a host that kills the hook's children misses it.
        let mut starter = Command::new(Paths::binary()?);
        starter.args(["daemon", "detach"]).current_dir("/").env_clear();
        starter.envs(INHERITED.iter().filter_map(|name| Some((name, env::var_os(name)?))));
        if variable("HOLDPOINT_HOME").is_some() {
            starter.env("HOLDPOINT_HOME", &paths.state);
        }
        let output = starter.output().context("cannot run holdpoint's own executable")?;
        let said = String::from_utf8_lossy(&output.stderr).replace("holdpoint: ", "");
        ensure!(output.status.success(), "{}", said.trim());
        Instance::running(paths).context("it stopped again at once")
    })
    // In a crowd, the wait for the lock can outlast a start that succeeded.
    .or_else(|error| usable(paths).ok_or(error))
    .context("the daemon did not start")
}

/// The go-between: leaves its starter's session and descriptors behind, runs the daemon, and
/// returns once that is listening.
pub fn detach(paths: &Paths) -> Result<()> {
    rustix::process::setsid().context("cannot start a new session")?;
    close_inherited_on_exec();
    instance::trim_log(paths);
    let log = files::append(&instance::log(paths))?;
    let logged = log.metadata()?.len();
    let mut daemon = Command::new(Paths::binary()?);
    let mut daemon =
        daemon.args(["daemon", "run"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(log).spawn()?;
    let pid = daemon.id();
    let is_up = || Instance::running(paths).is_some_and(|instance| instance.process.pid == pid);
    if wait_until(ANSWER_TIMEOUT, || is_up() || !matches!(daemon.try_wait(), Ok(None))) && is_up() {
        return Ok(());
    }
    let _ = daemon.kill();
    let mut log = std::fs::File::open(instance::log(paths))?;
    let mut said = String::new();
    log.seek(SeekFrom::Start(logged))?;
    log.read_to_string(&mut said)?;
    match said.trim() {
        "" => bail!("it gave no reason; run `holdpoint daemon run` to see one"),
        said => bail!("{said}"),
    }
}

/// A pipe of the host's that stayed open in the daemon would keep the host waiting.
fn close_inherited_on_exec() {
    let numbers =
        files::children("/dev/fd".as_ref()).filter_map(|path| path.file_name()?.to_str()?.parse().ok());
    for descriptor in numbers.filter(|descriptor: &i32| *descriptor > 2) {
        #[expect(unsafe_code, reason = "the standard library has no handle on inherited descriptors")]
        // SAFETY: setting this flag touches no memory and closes nothing in this process.
        unsafe {
            libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC);
        }
    }
}

/// Stops the daemon, and returns its process id if one was running.
pub fn stop(paths: &Paths) -> Result<Option<u32>> {
    let Some(Instance { process, .. }) = Instance::running(paths) else { return Ok(None) };
    // Whatever it has acknowledged is on disk, so a frozen one is safe to kill.
    for signal in [Signal::TERM, Signal::KILL] {
        process.signal(signal);
        if wait_until(Duration::from_secs(2), || !process.is_alive()) {
            return Ok(Some(process.pid));
        }
    }
    bail!("the daemon, process {}, will not stop", process.pid)
}
