//! `inbox.json`: the web inbox's address, and the token that signs a browser in.
//!
//! The daemon writes it, and `holdpoint inbox` and the channels build their links from it. A browser that
//! holdpoint opens itself gets a single-use ticket instead of the token.

use std::fs;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;

use super::config::Config;
use super::inbox_address::PublicUrl;
use super::paths::Paths;
use super::{files, random_text};

const VERSION: u32 = 1;
/// At five bits a character, 160 bits.
const SECRET_LENGTH: usize = 32;
/// Long enough for a browser to start.
const TICKET_LASTS: Duration = Duration::from_mins(2);

/// Written by the daemon, and kept between its runs so that cookies and bookmarks go on working.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Served {
    version: u32,
    pub token: String,
    /// Where the daemon listens, with the port that it picked.
    pub address: SocketAddr,
    listen: SocketAddr,
    pub public_url: Option<PublicUrl>,
}

impl Served {
    /// The inbox as it was last served.
    pub fn last(paths: &Paths) -> Option<Self> {
        files::read_json(&path(paths)).filter(|inbox: &Self| inbox.token.len() >= SECRET_LENGTH)
    }

    /// Records that the inbox is served at `address`, under the token that it had before.
    pub fn announce(paths: &Paths, config: &Config, address: SocketAddr) -> Result<Self> {
        files::read_versioned::<Self>(&path(paths), VERSION)?;
        let last = Self::last(paths);
        let token =
            last.as_ref().map_or_else(|| random_text(SECRET_LENGTH), |last| Ok(last.token.clone()))?;
        let (listen, public_url) = (config.listen, config.public_url.clone());
        let inbox = Self { version: VERSION, token, address, listen, public_url };
        if last.as_ref() != Some(&inbox) {
            inbox.save(paths)?;
        }
        Ok(inbox)
    }

    /// Replaces the token and keeps the address. A running daemon goes on with the old token.
    pub fn replace_token(paths: &Paths) -> Result<()> {
        let _ = fs::remove_file(ticket_path(paths));
        match files::read_versioned::<Self>(&path(paths), VERSION)? {
            Some(last) => Self { token: random_text(SECRET_LENGTH)?, ..last }.save(paths),
            None => Ok(()),
        }
    }

    fn save(&self, paths: &Paths) -> Result<()> {
        files::replace(&path(paths), &serde_json::to_vec(self)?, 0o600)
    }

    /// Whether it is served as `config` asks.
    pub fn follows(&self, config: &Config) -> bool {
        self.listen == config.listen && self.public_url == config.public_url
    }

    pub fn now(paths: &Paths) -> Result<Self> {
        Self::last(paths)
            .context("the daemon is not serving the inbox; run `holdpoint daemon stop`, then try again")
    }

    /// On `public_url` if that is set.
    pub fn url(&self) -> String {
        self.public_url.clone().map_or_else(|| local_url(self.address), String::from)
    }
}

/// The URL at which this machine reaches what listens on `address`.
pub fn local_url(address: SocketAddr) -> String {
    let ip = match address.ip() {
        ip if ip == Ipv4Addr::UNSPECIFIED => Ipv4Addr::LOCALHOST.into(),
        ip if ip == Ipv6Addr::UNSPECIFIED => Ipv6Addr::LOCALHOST.into(),
        ip => ip,
    };
    format!("http://{}", SocketAddr::new(ip, address.port()))
}

/// What a browser that has signed in with `token` gets as its cookie.
pub fn cookie_for(token: &str) -> String {
    crate::model::text::sha256(format!("cookie {token}"))
}

fn path(paths: &Paths) -> PathBuf {
    paths.state.join("inbox.json")
}

fn ticket_path(paths: &Paths) -> PathBuf {
    paths.state.join("inbox.ticket")
}

/// The URL that signs a browser in, on `public_url` if that is set. The daemon must be running.
pub fn sign_in_url(paths: &Paths) -> Result<String> {
    let inbox = Served::now(paths)?;
    Ok(format!("{}/sign-in?token={}", inbox.url(), inbox.token))
}

/// A local URL that signs in once. A browser's arguments are there for any process to read, for as
/// long as it runs, so they never hold the token.
pub fn ticket_url(paths: &Paths) -> Result<String> {
    let (inbox, ticket) = (Served::now(paths)?, random_text(SECRET_LENGTH)?);
    files::write_json(&ticket_path(paths), &ticket)?;
    Ok(format!("{}/sign-in?token={ticket}", local_url(inbox.address)))
}

/// Uses the ticket up, if `offered` is it and it is still good.
pub fn redeem(paths: &Paths, offered: &str) -> bool {
    let path = ticket_path(paths);
    files::read_json(&path).is_some_and(|ticket: String| is_same_secret(&ticket, offered))
        && !files::is_older(&path, TICKET_LASTS)
        && fs::remove_file(&path).is_ok()
}

/// Compares in constant time.
pub fn is_same_secret(secret: &str, offered: &str) -> bool {
    secret.as_bytes().ct_eq(offered.as_bytes()).into()
}

/// A link to a page of the inbox. It holds no token, so it may travel through a chat service.
pub fn link(paths: &Paths, config: &Config, page: &str) -> Option<String> {
    let base = config
        .public_url
        .clone()
        .map(String::from)
        .or_else(|| Some(local_url(Served::last(paths)?.address)))?;
    Some(format!("{base}/{page}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_public_url_is_spelled_as_an_origin() {
        let origin = |text: &str| PublicUrl::try_from(text.to_owned()).ok().map(String::from);
        assert_eq!(origin("HTTPS://Box.example:443/").unwrap(), "https://box.example");
        assert_eq!(origin("http://[::1]:443").unwrap(), "http://[::1]:443");
        for bad in
            ["box.example", "ftp://box.example", "https://", "https://box.example/in", "https://me@box"]
        {
            assert_eq!(origin(bad), None, "{bad}");
        }
    }

    #[test]
    fn a_link_holds_no_token_and_prefers_the_public_url() {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            Paths { home: None, config: folder.path().join("config.toml"), state: folder.path().into() };
        let mut config = Config::default();
        assert_eq!(link(&paths, &config, "requests/k7"), None);
        Served::announce(&paths, &config, "0.0.0.0:7070".parse().unwrap()).unwrap();
        assert_eq!(link(&paths, &config, "requests/k7").unwrap(), "http://127.0.0.1:7070/requests/k7");
        config.public_url = Some("https://box.example".to_owned().try_into().unwrap());
        assert_eq!(link(&paths, &config, "requests/k7").unwrap(), "https://box.example/requests/k7");
    }
}
