//! What makes two clones one project: the URL of their `origin` remote.

use super::{address, text};

/// A repository on a server, in one spelling whatever the protocol: `github.com/acme/shop`.
#[derive(Debug, Clone, PartialEq)]
pub struct Remote(String);

impl Remote {
    /// The `origin` in the text of a git config. `None` if there is none, or if it leads to this machine and so to
    /// something else on another.
    pub fn of_config(config: &str) -> Option<Self> {
        Self::parse(&origin_url(config)?)
    }

    fn parse(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':').filter(|(host, _)| !host.contains('/'))?,
        };
        let server = authority.rsplit('@').next()?.to_lowercase();
        let usual_ports = [":22", ":80", ":443", ":9418"];
        let server = usual_ports.iter().find_map(|port| server.strip_suffix(port)).unwrap_or(&server);
        let path = path.trim_matches('/').trim_end_matches(".git").trim_end_matches('/');
        // `helper::address` means whatever that helper makes of it.
        let is_named = !server.is_empty() && !path.is_empty() && !path.starts_with(':');
        (is_named && !address::is_loopback(address::host(server))).then(|| Self(format!("{server}/{path}")))
    }

    pub fn name(&self) -> &str {
        &self.0
    }

    /// All that a hub learns of it.
    pub fn hash(&self) -> String {
        text::sha256(&self.0)
    }
}

/// The first URL is the one that git fetches from. Included files and `insteadOf` are not followed.
fn origin_url(config: &str) -> Option<String> {
    let mut is_in_origin = false;
    config.lines().find_map(|line| {
        let mut entry = line.trim();
        if let Some((header, rest)) = entry.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            let (section, name) = header.split_once([' ', '\t', '.']).unwrap_or_default();
            is_in_origin =
                section.eq_ignore_ascii_case("remote") && name.trim().trim_matches('"') == "origin";
            entry = rest;
        }
        let (key, value) = entry.split_once('=').filter(|_| is_in_origin)?;
        key.trim().eq_ignore_ascii_case("url").then(|| unquoted(value))
    })
}

/// A value without its quotes and its comment.
fn unquoted(value: &str) -> String {
    let mut is_quoted = false;
    let before_comment = value.chars().take_while(|letter| {
        is_quoted ^= *letter == '"';
        is_quoted || !"#;".contains(*letter)
    });
    before_comment.filter(|letter| *letter != '"').collect::<String>().trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_to_write_a_url_gives_one_name_and_a_local_one_gives_none() {
        let shop = Some("git.example.com/acme/shop");
        for (url, name) in [
            ("https://git.example.com/acme/shop", shop),
            ("https://ann:p@ss@Git.Example.COM:443/acme/shop.git/", shop),
            ("git@git.example.com:acme/shop.git", shop),
            ("git.example.com:/acme/shop", shop),
            ("ssh://git@git.example.com:22/acme/shop/.git", shop),
            ("git://git.example.com/acme/shop.git", shop),
            ("ssh://git@git.example.com:2222/acme/shop", Some("git.example.com:2222/acme/shop")),
            ("https://git.example.com/Acme/shop.github", Some("git.example.com/Acme/shop.github")),
            ("https://git.example.com/", None),
            ("http://localhost:3000/acme/shop", None),
            ("ssh://[::1]/shop", None),
            ("file:///srv/shop.git", None),
            ("/srv/a:b", None),
            ("../shop", None),
            ("ext::ssh box shop", None),
            ("", None),
        ] {
            assert_eq!(Remote::parse(url).as_ref().map(Remote::name), name, "{url}");
        }
    }

    #[test]
    fn only_the_first_url_of_origin_counts_however_the_config_is_written() {
        for (config, url) in [
            (
                "[remote \"fork\"]\n\turl = a\n[remote \"origin\"]\n\tpushurl = b\n\turl = c\n\turl = d\n",
                Some("c"),
            ),
            ("[Remote  \"origin\"] # ours\r\n  # url = a\r\n  URL=\"b;c\" ; moved\r\n", Some("b;c")),
            ("[remote.origin] url = a", Some("a")),
            ("[remote \"origin\"]\n[submodule \"origin\"]\n\turl = a\n[core]\nurl = b", None),
            ("[remote \"Origin\"]\n\turl = a\n", None),
        ] {
            assert_eq!(origin_url(config).as_deref(), url, "{config}");
        }
    }
}
