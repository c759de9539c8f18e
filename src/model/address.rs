//! Where a URL or a remote path leads. What an agent writes need not be a valid URL, so none is refused.

use std::net::IpAddr;

/// The host in a URL, or in `user@host:path`.
pub fn host(address: &str) -> &str {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    // Browsers end the host at a backslash and curl does not, so neither side may pass for it.
    if authority.contains('\\') {
        return authority;
    }
    let host = authority.rsplit('@').next().unwrap_or_default();
    let in_brackets = host.split_inclusive(']').next().filter(|_| host.starts_with('['));
    in_brackets.or(host.split(':').next()).unwrap_or_default()
}

pub fn is_loopback(host: &str) -> bool {
    let is_here = |ip: IpAddr| ip.is_loopback() || ip.is_unspecified();
    host == "localhost"
        || (host.ends_with(".localhost") && !host.contains('\\'))
        || host.trim_matches(['[', ']']).parse().is_ok_and(is_here)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_is_the_one_that_would_be_contacted() {
        for (address, expected, is_here) in [
            ("https://localhost:pw@example.com:8443/a?b=http://localhost", "example.com", false),
            (r"https://localhost\@shop.localhost/", r"localhost\@shop.localhost", false),
            ("deploy@web1:/srv", "web1", false),
            ("localhost.example.com/a", "localhost.example.com", false),
            ("http://[::1]:3000", "[::1]", true),
            ("0.0.0.0:8000", "0.0.0.0", true),
            ("http://shop.localhost#a", "shop.localhost", true),
        ] {
            assert_eq!((host(address), is_loopback(host(address))), (expected, is_here), "{address}");
        }
    }
}
