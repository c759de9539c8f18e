//! The config keys `listen` and `public_url`, which say where the web inbox is reached.

use std::net::SocketAddr;

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer, Serialize, de};

/// For `#[serde(deserialize_with)]`: the `listen` setting.
pub fn listen<'de, D: Deserializer<'de>>(input: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(input)?;
    text.parse().map_err(|_| {
        de::Error::custom(format!(
            "{text:?} is not an IP address and a port; write it like \"127.0.0.1:7070\""
        ))
    })
}

/// Where a proxy or tunnel shows the inbox, spelled as a browser spells an origin.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct PublicUrl {
    pub https: bool,
    /// With its port, unless that is the scheme's own.
    pub host: String,
}

impl TryFrom<String> for PublicUrl {
    type Error = anyhow::Error;

    fn try_from(text: String) -> Result<Self> {
        let url = text.to_ascii_lowercase();
        let (scheme, host) = url.trim_end_matches('/').split_once("://").unwrap_or_default();
        let is_host =
            !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c));
        ensure!(
            is_host && matches!(scheme, "http" | "https"),
            "{text:?} is not a scheme and a host with no path; write it like \"https://laptop.example.ts.net\""
        );
        let https = scheme == "https";
        Ok(Self {
            https,
            host: host.strip_suffix(if https { ":443" } else { ":80" }).unwrap_or(host).to_owned(),
        })
    }
}

impl From<PublicUrl> for String {
    fn from(url: PublicUrl) -> Self {
        format!("{}://{}", if url.https { "https" } else { "http" }, url.host)
    }
}
