//! Which files hold secrets. The name picks a file out, and its lines have the last word.

use std::path::Path;

use super::names;
use super::places::Zone;
use super::survey::Survey;
use crate::model::Secrets;

impl Survey<'_> {
    pub fn holds_secrets(&self, path: &Path) -> bool {
        self.shows_secrets(path, |_| true)
    }

    /// Whether showing only the lines that `is_shown` picks would give a secret away.
    pub fn shows_secrets(&self, path: &Path, is_shown: impl Fn(&str) -> bool) -> bool {
        let shown = || {
            Some(
                self.tree.text(path)?.split_inclusive('\n').filter(|line| is_shown(line)).collect::<String>(),
            )
        };
        let has = |signs: &[&str]| {
            let text = self.tree.text(path).unwrap_or_default().to_lowercase();
            signs.iter().any(|sign| text.contains(sign))
        };
        let in_home = self.places.in_home(path);
        if self.places.is_config(path) {
            // A channel's topic or token is all that it takes to answer a request.
            has(&["channels", "key"])
        } else if in_home.is_some_and(names::is_store) {
            // Reading one is an effect in itself.
            false
        } else if in_home.is_some_and(names::is_mixed) {
            has(&["token", "password", "_auth"])
        } else if names::is_secret(path) {
            let is_settled = Secrets::is_env_file(names::of(path)) && !self.past.written.contains(path);
            let is_plain = || is_settled && shown().is_some_and(|text| text.lines().all(is_plain_setting));
            !path.is_dir() && !self.is_scratch_secret(path) && !is_plain()
        } else if names::may_have_tokens(path) {
            shown().is_some_and(|text| !Secrets::default().find(&text).is_empty())
                && !self.is_scratch_secret(path)
        } else {
            path.starts_with("/proc") && path.ends_with("environ")
        }
    }

    /// Keys that the agent has just made up in a temp folder are test data.
    fn is_scratch_secret(&self, path: &Path) -> bool {
        self.places.zone(path) == Zone::Scratch && (self.tree.is_new(path) || !path.exists())
    }
}

/// Whether a line of an env file is beyond suspicion, as `PORT=3000` is.
fn is_plain_setting(line: &str) -> bool {
    const SUSPECT: &str =
        "key secret token pass pw auth cred dsn salt priv hook cert sign pin code seed phrase mnemonic";
    let is_word = |word: &str| {
        let is_spelled = word.len() <= 16 && word.bytes().all(|byte| byte.is_ascii_alphabetic());
        let is_one_case = || [word.to_lowercase(), word.to_uppercase()].iter().any(|cased| cased == word);
        word.len() < 7 || (is_spelled && is_one_case())
    };
    let is_plain =
        |text: &str| !text.contains(['@', '?']) && text.split(|c: char| !c.is_alphanumeric()).all(is_word);
    let is_suspect = |name: &str| SUSPECT.split(' ').any(|word| name.to_lowercase().contains(word));
    match (line.trim().split_once('='), line.trim().strip_prefix('#')) {
        (Some((name, "" | "''" | "\"\"")), _) => is_plain(name),
        (Some((name, value)), _) => is_plain(line) && !is_suspect(name) && value.split(' ').count() <= 4,
        (None, Some(comment)) => is_plain(&comment.to_lowercase()) && !is_suspect(comment),
        (None, None) => line.trim().is_empty(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_is_plain_only_if_neither_its_name_nor_its_value_is_suspect() {
        for line in
            ["", "# Database", "PORT=3000", "export API_URL='http://localhost:8000/v1'", "STRIPE_KEY="]
        {
            assert!(is_plain_setting(line), "{line}");
        }
        for line in [
            "DB_PASS=admin",
            "# OLD_TOKEN=abc",
            "STRIPE=q8Zr4mTw1x",
            "DB=postgres://me:pw@db/shop",
            "MIIEvQIBADANBgkqhkiG9w0BAQEFAASC=",
            "# root password: horse",
            "WALLET='able about above absent absorb abuse'",
            "not a setting",
        ] {
            assert!(!is_plain_setting(line), "{line}");
        }
    }
}
