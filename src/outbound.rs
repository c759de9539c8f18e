//! HTTP to other programs and machines, shared by the channels, the reviewer and the link to an inbox.
//!
//! [`agent`] sets up TLS and the proxy for one URL. [`backoff`] and [`retry_after`] say how long to
//! wait before trying again.

use std::env;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::http::{HeaderMap, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, Proxy};

use crate::model::address::is_loopback;
use crate::model::units;

const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// Short enough that a request still goes out within its window once the service is back.
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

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
    let proxy = proxy_for(&uri, |name| env::var(name).ok())?;

    let needs_tls = uri.scheme_str() == Some("https") || proxy.is_some();
    let found = if needs_tls { rustls_native_certs::load_native_certs().certs } else { Vec::new() };
    let roots: Vec<Certificate> = found.iter().map(|der| Certificate::from_der(der).to_owned()).collect();
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::new_with_certs(&roots))
        .unversioned_rustls_crypto_provider(Arc::new(crypto()));
    let config = Agent::config_builder().proxy(proxy).tls_config(tls.build());
    let config = config.user_agent(concat!("holdpoint/", env!("CARGO_PKG_VERSION")));
    Ok(config.max_redirects(0).http_status_as_error(false).build().into())
}

#[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds in seconds with only cc")]
pub fn crypto() -> rustls::crypto::CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// Reads the proxy variables in curl's order. ureq's own choice ignores the URL's scheme, and lets
/// `all_proxy` win over the more specific ones.
fn proxy_for(uri: &Uri, variable: impl Fn(&str) -> Option<String>) -> Result<Option<Proxy>> {
    let either_case = |name: &str| {
        let set = |name: String| Some((variable(&name).filter(|value| !value.is_empty())?, name));
        set(name.to_owned()).or_else(|| set(name.to_uppercase()))
    };
    let host = uri.host().unwrap_or_default().to_lowercase();
    let (exempt, _) = either_case("no_proxy").unwrap_or_default();
    let is_exempt = exempt.to_lowercase().split(',').map(str::trim).any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        entry == "*" || host == domain || (!domain.is_empty() && host.ends_with(&format!(".{domain}")))
    });
    let chosen = either_case(&format!("{}_proxy", uri.scheme_str().unwrap_or_default()));
    let chosen = chosen.or_else(|| either_case("all_proxy")).filter(|_| !is_exempt && !is_loopback(&host));
    // The value may hold a password, so it stays out of the message.
    let parse = |(value, name): (String, String)| {
        Proxy::new(&value).ok().with_context(|| format!("${name} is not an HTTP or SOCKS proxy's URL"))
    };
    chosen.map(parse).transpose()
}

/// Exponential backoff: how long to wait after a failure, given how many came just before it.
pub fn backoff(earlier_failures: u32) -> Duration {
    FIRST_BACKOFF.saturating_mul(2_u32.saturating_pow(earlier_failures)).min(LONGEST_BACKOFF)
}

/// How long a `Retry-After` header asks us to wait. It holds seconds or a date.
pub fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get("retry-after")?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(units::between(Timestamp::now(), DateTimeParser::new().parse_timestamp(value).ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proxy(url: &str, environment: &str) -> Result<Option<String>> {
        let variable = |name: &str| {
            environment
                .split(';')
                .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        Ok(proxy_for(&parse(url)?, variable)?.map(|proxy| proxy.host().to_owned()))
    }

    #[test]
    fn the_most_specific_proxy_variable_wins_unless_the_host_is_exempt() {
        for (url, environment, expected) in [
            ("https://a.test", "all_proxy=socks5://socks:1;HTTPS_PROXY=http://secure:1", Some("secure")),
            ("http://a.test", "https_proxy=http://secure:1;http_proxy=plain:1", Some("plain")),
            ("http://a.test", "https_proxy=http://secure:1", None),
            ("https://a.test", "https_proxy=;ALL_PROXY=socks5h://socks:1", Some("socks")),
            ("https://a.test", "https_proxy=lower:1;HTTPS_PROXY=upper:1", Some("lower")),
            ("https://x.a.test", "all_proxy=any:1;NO_PROXY=b.test, A.test", None),
            ("https://a.test", "all_proxy=any:1;no_proxy=*", None),
            ("https://data.test", "all_proxy=any:1;no_proxy=a.test,", Some("any")),
            ("http://127.0.0.1:1", "all_proxy=any:1", None),
        ] {
            assert_eq!(proxy(url, environment).unwrap().as_deref(), expected, "{url} with {environment}");
        }
        let error = proxy("https://a.test", "https_proxy=ftp://me:secret@host").unwrap_err().to_string();
        assert!(error.contains("$https_proxy") && !error.contains("secret"), "{error}");
    }

    #[test]
    fn backoff_doubles_up_to_a_limit() {
        assert_eq!([0, 1, 2, 9, u32::MAX].map(|n| backoff(n).as_millis()), [500, 1000, 2000, 30_000, 30_000]);
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let wait = |value: &str| {
            retry_after(&HeaderMap::from_iter([(ureq::http::header::RETRY_AFTER, value.parse().unwrap())]))
        };
        assert_eq!(wait("1.5"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("Sun, 06 Nov 1994 08:49:37 GMT"), Some(Duration::ZERO));
        assert!(wait("Fri, 01 Jan 2100 00:00:00 GMT") > Some(Duration::from_hours(24)));
        assert_eq!([wait("soon"), wait("-1")], [None, None]);
    }
}
