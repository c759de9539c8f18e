//! The inbox that this machine has joined: its [`Code`], from `joined.json` or from `HOLDPOINT_JOIN`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde::{Deserialize, Serialize};
use ureq::http::Uri;

use super::files;
use super::paths::Paths;
use crate::model::address::is_loopback;
use crate::platform::variable;

pub const VARIABLE: &str = "HOLDPOINT_JOIN";
/// Where a container is expected to have the folder of the socket for machines.
pub const MOUNT_POINT: &str = "/run/holdpoint";
const SOCKET: &str = "machines.sock";
const PREFIX: &str = "hp1_";
const VERSION: u32 = 1;

/// All that a machine needs in order to join, as one word.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Code {
    /// A URL, or `unix:` and the path of a socket.
    pub address: String,
    pub token: String,
    /// The public key with which the inbox's replies are checked, in base64.
    pub key: String,
    /// A socket under [`MOUNT_POINT`] leads to this inbox too, and is used if it is there.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub mount: bool,
    /// Someone has agreed to plain HTTP beyond loopback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub plain: bool,
    /// The inbox is a hub, and so may have a team policy.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub hub: bool,
    /// It had one when the code was made.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub policy: bool,
}

#[derive(Serialize, Deserialize)]
struct Joined {
    version: u32,
    code: String,
}

impl Code {
    /// The socket to use in place of a URL.
    pub fn socket(&self) -> Option<PathBuf> {
        let mounted = || {
            Some(Path::new(MOUNT_POINT).join(SOCKET))
                .filter(|_| self.mount && Path::new(MOUNT_POINT).is_dir())
        };
        self.address.strip_prefix("unix:").map(PathBuf::from).or_else(mounted)
    }

    /// Where it leads, for people.
    pub fn place(&self) -> String {
        self.socket().map_or_else(|| self.address.clone(), |socket| socket.display().to_string())
    }

    pub fn check_address(&self) -> Result<()> {
        let address = &self.address;
        if address.strip_prefix("unix:").is_some_and(|path| path.starts_with('/')) {
            return Ok(());
        }
        let uri =
            address.parse::<Uri>().ok().filter(|uri| matches!(uri.scheme_str(), Some("http" | "https")));
        let uri = uri.with_context(|| {
            format!("{address:?} is not an inbox's address; write it like https://hub.example.com or unix:/path/to/{SOCKET}")
        })?;
        ensure!(
            uri.scheme_str() == Some("https") || uri.host().is_some_and(is_loopback) || self.plain,
            "{address} is plain HTTP, so the network could read the token and every request; use HTTPS or an SSH \
             tunnel, or add --allow-http"
        );
        Ok(())
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{PREFIX}{}",
            BASE64_URL_SAFE_NO_PAD.encode(serde_json::to_vec(self).map_err(|_| fmt::Error)?)
        )
    }
}

impl FromStr for Code {
    type Err = anyhow::Error;

    /// A code that was pasted may have been quoted or wrapped. It is a secret, so no error repeats it.
    fn from_str(text: &str) -> Result<Self> {
        let word: String = text.split_whitespace().collect();
        let word = word.trim_matches(['"', '\'', '`']);
        let is_later =
            word.strip_prefix("hp").is_some_and(|rest| rest.starts_with(|first| matches!(first, '2'..='9')));
        ensure!(!is_later, "this code is from a later release; upgrade holdpoint on this machine");
        let bytes = word.strip_prefix(PREFIX).and_then(|rest| BASE64_URL_SAFE_NO_PAD.decode(rest).ok());
        bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()).with_context(|| {
            format!("this is not a whole code; copy all of what `holdpoint machines add` printed, from {PREFIX} on")
        })
    }
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("joined.json")
}

/// `holdpoint join` comes before the variable.
pub fn code(paths: &Paths) -> Result<Option<Code>> {
    let path = path(paths);
    let code: Code = match (files::read_text(&path)?, variable(VARIABLE)) {
        (Some(text), _) => {
            let damaged =
                || anyhow!("{} is damaged; run `holdpoint join` again, or `holdpoint leave`", path.display());
            let joined: Joined = serde_json::from_str(&text).map_err(|_| damaged())?;
            files::check_version(&path, joined.version, VERSION)?;
            joined.code.parse().map_err(|_| damaged())?
        }
        (None, Some(text)) => text.to_string_lossy().parse().with_context(|| format!("bad {VARIABLE}"))?,
        (None, None) => return Ok(None),
    };
    code.check_address().map(|()| Some(code))
}

/// Whether there is a code, good or bad.
pub fn is_joined(paths: &Paths) -> bool {
    variable(VARIABLE).is_some() || path(paths).exists()
}

pub fn has_hub(paths: &Paths) -> bool {
    code(paths).is_ok_and(|code| code.is_some_and(|code| code.hub))
}

pub fn save(paths: &Paths, code: &Code) -> Result<()> {
    files::replace(
        &path(paths),
        &serde_json::to_vec(&Joined { version: VERSION, code: code.to_string() })?,
        0o600,
    )
}

/// Says whether there was anything to forget.
pub fn forget(paths: &Paths) -> Result<bool> {
    files::remove(&path(paths))
}

/// The socket on which this machine's own daemon serves other machines. Its folder holds nothing else, so that a
/// container can mount it, and exists only once a machine has been added.
pub fn socket_for_machines(paths: &Paths) -> PathBuf {
    paths.state.join("machines").join(SOCKET)
}

pub fn has_machines(paths: &Paths) -> bool {
    paths.state.join("machines").is_dir()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn code(address: &str) -> Code {
        Code {
            address: address.into(),
            token: "t".into(),
            key: "k".into(),
            mount: false,
            plain: false,
            hub: false,
            policy: false,
        }
    }

    #[test]
    fn a_code_survives_being_pasted_but_not_being_cut() {
        let word = code("https://hub.example.com").to_string();
        let pasted = format!(" '{}\r\n  {}'\n", &word[..20], &word[20..]);
        assert!(pasted.parse::<Code>().unwrap() == code("https://hub.example.com"));
        let error = |text: &str| text.parse::<Code>().err().unwrap().to_string();
        assert!(error(&word[..word.len() - 4]).contains("not a whole code"));
        assert!(error(&word.replace("hp1", "hp2")).contains("upgrade holdpoint"));
    }

    #[test]
    fn plain_http_stays_on_loopback_unless_someone_has_agreed() {
        for (address, is_fine) in [
            ("https://hub.example.com", true),
            ("http://127.0.0.1:7070", true),
            ("http://[::1]:7070", true),
            ("unix:/run/holdpoint/machines.sock", true),
            ("http://10.0.0.5:7070", false),
            ("http://127.0.0.1.example.com", false),
            ("http://localhost@example.com", false),
            ("hub.example.com", false),
        ] {
            assert_eq!(code(address).check_address().is_ok(), is_fine, "{address}");
        }
        assert!(Code { plain: true, ..code("http://10.0.0.5:7070") }.check_address().is_ok());
    }
}
