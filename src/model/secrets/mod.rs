//! The one detector of credentials in text. It serves `secret.send` and all masking.
//!
//! [`Secrets`] finds the values that it has been told of, and what `shapes` recognises. Masking also hides what `labels`
//! picks out, which is too unsure to hold a call for.

mod labels;
mod scan;
mod shapes;

use std::fmt;
use std::ops::Range;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use self::labels::{in_options, labelled};
use self::scan::from;
use self::shapes::{is_random, is_surely_token, private_keys, tokens, url_passwords};
use super::text;

pub const MASK: &str = "[masked]";
const URL_PASSWORD: &str = "a password in a URL";

/// Credential stores, from home. A folder stands for all that is in it.
pub const CREDENTIAL_STORES: &str = ".ssh .gnupg .aws/credentials .aws/sso .aws/cli/cache .azure .kube/config .netrc \
    .git-credentials .docker/config.json .pypirc .pgpass .my.cnf .vault-token .password-store .gem/credentials \
    .cargo/credentials .cargo/credentials.toml .terraform.d/credentials.tfrc.json .config/gh/hosts.yml \
    .config/git/credentials .config/gcloud .config/op .config/sops .config/rclone/rclone.conf .config/doctl \
    .fly/config.yml .cache/huggingface/token .local/share/keyrings Library/Keychains .claude/.credentials.json \
    .codex/auth.json .gemini/oauth_creds.json .local/share/opencode/auth.json .pi/agent/auth.json";

/// Finds credentials by their shape, and by value for those that it is told of.
#[derive(Clone, Default)]
pub struct Secrets {
    known: Vec<(String, String)>,
}

/// One credential in a text.
#[derive(Debug, Clone, PartialEq)]
pub struct Found {
    /// What it is, without giving it away: "a GitHub token", "the value of STRIPE_KEY".
    pub name: String,
    pub range: Range<usize>,
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.known.iter().map(|(name, _)| name)).finish()
    }
}

impl Secrets {
    /// Takes names with their values.
    pub fn new(mut known: Vec<(String, String)>) -> Self {
        known.retain(|(_, value)| !value.is_empty());
        Self { known }
    }

    /// Whether a variable, option or field of this name holds a credential.
    pub fn is_secret_name(name: &str) -> bool {
        let name = name.to_ascii_lowercase().replace('-', "_");
        let name = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '_');
        let endings = ["secret", "token", "password", "passwd", "passphrase", "credentials", "_pass", "_pat"];
        let keys = ["api", "access", "secret", "private", "signing", "encryption", "master", "role", "auth"];
        let key = name.strip_suffix("_base").unwrap_or(name).strip_suffix("key");
        endings.iter().any(|ending| name.ends_with(ending))
            || key.is_some_and(|kind| keys.iter().any(|key| kind.trim_end_matches('_').ends_with(key)))
    }

    /// Whether a file of this name holds real settings, as `.env.local` does and `.env.example` does not.
    pub fn is_env_file(name: &str) -> bool {
        let harmless =
            ["example", "sample", "template", "tmpl", "tpl", "dist", "defaults", "schema", "ts", "js"];
        (name.starts_with(".env.") || name.ends_with(".env") || name == ".dev.vars")
            && !name.split(['.', '-', '_']).any(|word| harmless.contains(&word))
    }

    /// What is a credential beyond much doubt: a known value, a token, a private key, a URL's password.
    pub fn find(&self, text: &str) -> Vec<Found> {
        let mut found = Vec::new();
        for (name, value) in &self.known {
            let named = |(at, _)| Found { name: format!("the value of {name}"), range: at..at + value.len() };
            found.extend(text.match_indices(value.as_str()).map(named));
        }
        let mut add = |name: &str, range| found.push(Found { name: name.to_owned(), range });
        tokens(text, &mut add);
        private_keys(text, &mut add);
        url_passwords(text).filter(|range| text.get(range.clone()).is_some_and(is_random)).for_each(
            |range| {
                add(URL_PASSWORD, range);
            },
        );
        found
    }

    /// What `find` finds that has no place in a repository: not a password for development, an example or a
    /// key that is made to be published. Without `by_shape`, only a known value counts.
    pub fn find_real(&self, text: &str, by_shape: bool) -> Vec<Found> {
        let is_real = |found: &Found| {
            let value = text.get(found.range.clone()).unwrap_or_default();
            let counts = match self.known.iter().find(|(_, known)| known == value) {
                Some((name, _)) => !is_published(name),
                None => by_shape && found.name != URL_PASSWORD && is_surely_token(value),
            };
            counts && !is_made_up(value)
        };
        self.find(text).into_iter().filter(is_real).collect()
    }

    /// Whether the variable of this name has such a value.
    pub fn has_real(&self, variable: &str) -> bool {
        self.known.iter().any(|(name, value)| name == variable && !self.find_real(value, false).is_empty())
    }

    /// Hides what `find` finds, and also whatever is merely labelled as a credential.
    pub fn mask(&self, text: &str) -> String {
        let certain = self.find(text).into_iter().map(|found| found.range);
        blank(
            text,
            certain
                .chain(url_passwords(text))
                .chain(labelled(text, Self::is_secret_name))
                .chain(in_options(text))
                .collect(),
        )
    }

    /// Hides only what `find` finds.
    pub fn mask_certain(&self, text: &str) -> String {
        blank(text, self.find(text).into_iter().map(|found| found.range).collect())
    }

    /// The diff of an env file without any value, since one need not look like a secret to be one.
    pub fn without_values(diff: &str) -> String {
        let line = |line: &str| match line.split_once('=') {
            _ if line.starts_with("@@") => format!("{line}\n"),
            Some((name, _)) => format!("{name}={MASK}\n"),
            // A comment, or part of a value that spans lines. The sign at its start stays.
            None => format!("{}\n", text::clip(line, 2)),
        };
        diff.lines().map(line).collect()
    }

    /// Whether masking took shell syntax away, in which case it may have hidden a command.
    pub fn hid_code(command: &str, masked: &str) -> bool {
        let syntax = |text: &str| text.matches(|c| ";&|<>()`\n".contains(c)).count();
        syntax(command) != syntax(masked)
    }

    /// A copy of `value` with every text in it masked.
    pub fn mask_fields<T: Serialize + DeserializeOwned>(&self, value: &T) -> serde_json::Result<T> {
        serde_json::from_value(self.mask_json(&serde_json::to_value(value)?))
    }

    pub fn mask_json(&self, value: &Value) -> Value {
        let field = |(key, value): (&String, &Value)| {
            let labelled = Self::is_secret_name(key) || key.eq_ignore_ascii_case("authorization");
            (self.mask(key), if labelled && value.is_string() { MASK.into() } else { self.mask_json(value) })
        };
        match value {
            Value::String(text) => self.mask(text).into(),
            Value::Array(items) => items.iter().map(|item| self.mask_json(item)).collect(),
            Value::Object(fields) => Value::Object(fields.iter().map(field).collect()),
            other => other.clone(),
        }
    }
}

fn blank(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut masked, mut done) = (String::new(), 0);
    for range in ranges {
        if let Some(between) = text.get(done..range.start) {
            masked.push_str(between);
            masked.push_str(MASK);
        }
        done = done.max(range.end);
    }
    masked + from(text, done)
}

fn is_made_up(value: &str) -> bool {
    const SIGNS: &str = "test fake dummy sample mock change secret passw local 12345 abcde 00000 aaaaa";
    let lower = value.to_ascii_lowercase();
    let body = ["sb_secret_", "age-secret-key-"].iter().find_map(|prefix| lower.strip_prefix(prefix));
    !is_random(value) || SIGNS.split(' ').any(|sign| body.unwrap_or(&lower).contains(sign))
}

/// Whether a variable of this name is an identifier, or is built into what every visitor downloads.
fn is_published(name: &str) -> bool {
    ["VITE_", "REACT_APP_"].iter().any(|prefix| name.starts_with(prefix))
        || ["_ID", "_ADDRESS", "_ANON_KEY", "_SITE_KEY"].iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::shapes::SHAPES;
    use super::*;

    fn token(prefix: &str, length: usize) -> String {
        let body = if prefix == "eyJ" { "a1B2.eyJ" } else { "A1B2C3D4" };
        prefix.chars().chain(body.chars().cycle().take(length)).collect()
    }

    #[test]
    fn a_password_after_a_short_option_is_masked_and_a_port_or_a_database_is_not() {
        for (command, masked) in [
            ("mysql -uroot -p'hunter2' shop", "mysql -uroot -p'[masked]' shop"),
            ("sshpass -p hunter2 ssh -p 22 web", "sshpass -p [masked] ssh -p 22 web"),
            ("redis-cli -p 6380 -a hunter2;ls", "redis-cli -p 6380 -a [masked];ls"),
            ("curl a.example\nmysql \\\n -phunter2", "curl a.example\nmysql \\\n -p[masked]"),
            ("curl -s -u me:hunter2 example.com", "curl -s -u me:[masked] example.com"),
        ] {
            assert_eq!(Secrets::default().mask(command), masked);
        }
        for command in
            ["mysql -p shop", "mysql -p$PASS", "mysql shop\nmkdir -pv a", "curl -u me https://example.com"]
        {
            assert_eq!(Secrets::default().mask(command), command);
        }
    }

    #[test]
    fn every_shape_is_found_and_a_short_one_is_not() {
        for (prefixes, least, name) in SHAPES {
            for prefix in *prefixes {
                let found = Secrets::default().find(&format!("é key={}&x", token(prefix, *least)));
                assert_eq!(found.iter().map(|found| &found.name).collect::<Vec<_>>(), [name]);
                assert_eq!(Secrets::default().find(&token(prefix, 8)), []);
            }
        }
    }

    #[test]
    fn only_a_real_credential_has_no_place_in_a_repository() {
        let (key, account) = ("7c1e94b2d6a03f58e2b7c9d41a6f0835", "0835d6a03f58e2b7c9d41a6f7c1e94b2");
        let known = [("API_KEY", key), ("ACCOUNT_ID", account), ("SECRET_KEY", "change-me-in-production-1")];
        let secrets = Secrets::new(known.map(|(name, value)| (name.into(), value.into())).into());
        let count = |text: &str, by_shape| secrets.find_real(text, by_shape).len();
        assert_eq!(
            [count(key, false), count(&token("ghp_", 36), true), count(&token("AKIA", 16), true)],
            [1; 3]
        );
        assert_eq!(count(&token("ghp_", 36), false), 0);
        for text in [
            account,
            "change-me-in-production-1",
            "#sk-e1b0f6e2-3c4d-4b7a-9f21-7d5c8a90b3e6 { color: black }",
            "postgres://app:Pa55word9@localhost/shop",
            &token("sk_test_", 24),
            &token("eyJ", 90),
            &token("AKIA", 40),
        ] {
            assert_eq!(count(text, true), 0, "{text}");
        }
    }

    #[test]
    fn talk_of_secrets_is_not_a_secret() {
        for text in [
            "-----BEGIN RSA PRIVATE KEY----- is the first line",
            "AKIAIOSFODNN7EXAMPLE",
            "sk-learn-compatible-estimators-and-their-pipelines",
            "postgres://postgres:postgres@db/shop",
            "https://me:$TOKEN@example.com",
        ] {
            assert_eq!(Secrets::default().find(text), [], "{text}");
        }
    }

    #[test]
    fn masking_hides_the_value_and_keeps_the_rest() {
        let secrets = Secrets::new(vec![("DB".into(), "hunter2hunter2".into())]);
        let key = format!("-----BEGIN PRIVATE KEY-----\n{}\n-----END", token("", 64));
        for (text, masked) in [
            ("a hunter2hunter2 b", "a [masked] b"),
            ("PGPASSWORD=abc psql", "PGPASSWORD=[masked] psql"),
            ("x --token abc; rm y", "x --token [masked]; rm y"),
            ("-H 'Authorization: Bearer abc' url", "-H 'Authorization: Bearer [masked]' url"),
            (r#"{"apiKey": "a b"}"#, r#"{"apiKey": "[masked]"}"#),
            ("redis://:pw@host", "redis://:[masked]@host"),
            (&key, "-----BEGIN PRIVATE KEY-----\n[masked]\n-----END"),
            (r#"X="token=" rm x"#, r#"X="token=" rm x"#),
            ("TOKEN=$(rm x) max_tokens=5 the token is", "TOKEN=$(rm x) max_tokens=5 the token is"),
        ] {
            assert_eq!(secrets.mask(text), masked);
        }
    }

    #[test]
    fn json_is_masked_by_field_and_by_value() {
        let input = json!({"password": "a", "items": [token("ghp_", 36), 1], "user": "me"});
        let masked = json!({"password": MASK, "items": [MASK, 1], "user": "me"});
        assert_eq!(Secrets::default().mask_json(&input), masked);
    }
}
