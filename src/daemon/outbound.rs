//! HTTP to other programs and machines.

use std::sync::Arc;

use anyhow::{Context, Result};
use ureq::http::Uri;
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::model::address::is_loopback;

pub fn parse(url: &str) -> Result<Uri> {
    let is_web = |uri: &Uri| {
        matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some_and(|host| !host.is_empty())
    };
    // The URL may hold a token, so it stays out of the message.
    url.parse().ok().filter(is_web).context("its address is not a URL; write it like https://example.com")
}

/// An agent for `url` that trusts the system's certificates and honours the proxy variables. It
/// follows no redirect, which could carry a token elsewhere, and has no timeout of its own.
pub fn agent(url: &str) -> Result<Agent> {
    let uri = parse(url)?;
    let proxy = Proxy::try_from_env().filter(|_| !is_loopback(uri.host().unwrap_or_default()));

    let needs_tls = uri.scheme_str() == Some("https") || proxy.is_some();
    let found = if needs_tls { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
    let roots: Vec<Certificate> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds with only cc")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(provider);
    let config = Agent::config_builder().proxy(proxy).tls_config(tls.build());
    let config = config.user_agent(concat!("holdpoint/", env!("CARGO_PKG_VERSION")));
    Ok(config.max_redirects(0).http_status_as_error(false).build().into())
}
