//! Which files hold secrets. The name picks a file out, and its lines have the last word.

use std::path::Path;

use super::places::Zone;
use super::simulation::Simulation;
use crate::effects::names;
use crate::model::Secrets;

pub fn holds_secrets(sim: &Simulation, path: &Path) -> bool {
    shows_secrets(sim, path, |_| true)
}

/// Whether showing only the lines that `is_shown` picks would give a secret away.
pub fn shows_secrets(sim: &Simulation, path: &Path, is_shown: impl Fn(&str) -> bool) -> bool {
    let shown = || Some(text(sim, path)?.split_inclusive('\n').filter(|l| is_shown(l)).collect::<String>());
    let has = |signs: &[&str]| {
        let lowered = text(sim, path).unwrap_or_default().to_lowercase();
        signs.iter().any(|sign| lowered.contains(sign))
    };
    // Keys that the agent has just made up in a temp folder are test data.
    let is_made_up =
        || sim.places.zone(path) == Zone::Scratch && (sim.disk.kind(path).is_none() || sim.is_own(path));
    let in_home = sim.places.in_home(path);
    if sim.places.is_config(path) {
        // A channel's topic or token is all that it takes to answer a request.
        has(&["channels", "key"])
    } else if in_home.is_some_and(names::is_store) {
        // Reading one is an effect in itself.
        false
    } else if in_home.is_some_and(names::is_mixed) {
        has(&["token", "password", "_auth"])
    } else if names::is_secret(path) {
        let is_settled = Secrets::is_env_file(names::of(path)) && !sim.state.overlay.is_written(path);
        let is_plain = || is_settled && shown().is_some_and(|text| text.lines().all(is_plain_setting));
        !sim.disk.is_folder(path) && !is_made_up() && !is_plain()
    } else if names::may_have_tokens(path) {
        shown().is_some_and(|text| !Secrets::default().find(&text).is_empty()) && !is_made_up()
    } else {
        path.starts_with("/proc") && path.ends_with("environ")
    }
}

/// A file in UTF-16 is read with a NUL beside each letter and a broken byte order mark, and a terminal shows neither.
fn text(sim: &Simulation, path: &Path) -> Option<String> {
    Some(sim.disk.text(path)?.trim_start_matches('\u{FFFD}').replace('\0', ""))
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
