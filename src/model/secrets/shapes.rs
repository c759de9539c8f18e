//! Credentials that are known by how they look: tokens, private keys and passwords in URLs.

use std::ops::Range;

use super::scan::{from, is_literal, run, words};

/// A kind of token: its prefixes, the least number of characters after them, and its name.
pub const SHAPES: &[(&[&str], usize, &str)] = &[
    (&["AKIA", "ASIA"], 16, "an AWS access key"),
    (&["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"], 30, "a GitHub token"),
    (&["glpat-", "glrt-"], 20, "a GitLab token"),
    (&["sk-ant-"], 20, "an Anthropic key"),
    (&["sk-"], 32, "an API key"),
    (&["sk_live_", "rk_live_", "sk_test_", "whsec_"], 20, "a Stripe key"),
    (&["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"], 20, "a Slack token"),
    (&["AIza", "ya29.", "GOCSPX-"], 28, "a Google credential"),
    (&["npm_"], 36, "an npm token"),
    (&["pypi-"], 50, "a PyPI token"),
    (&["hf_"], 30, "a Hugging Face token"),
    (&["SG."], 60, "a SendGrid key"),
    (&["dop_v1_", "doo_v1_"], 40, "a DigitalOcean token"),
    (&["dckr_pat_"], 20, "a Docker Hub token"),
    (&["hvs.", "hvb."], 24, "a Vault token"),
    (&["shpat_", "shpss_"], 30, "a Shopify token"),
    (&["sbp_", "sb_secret_"], 30, "a Supabase key"),
    (&["lin_api_"], 30, "a Linear key"),
    (&["tskey-"], 20, "a Tailscale key"),
    (&["AGE-SECRET-KEY-"], 50, "an age key"),
    (&["eyJ"], 80, "a JSON web token"),
];

/// Tells a generated value from a word, a run of `x` or an example out of a manual.
pub fn is_random(value: &str) -> bool {
    let kinds = [char::is_ascii_digit, char::is_ascii_lowercase, char::is_ascii_uppercase];
    let lower = value.to_ascii_lowercase();
    value.len() >= 8
        && kinds.iter().filter(|kind| value.chars().any(|c| kind(&c))).count() >= 2
        && !["example", "placeholder", "xxxxxx", "your"].iter().any(|word| lower.contains(word))
}

/// Whole files have names, ids and base64 that merely start as a token does. Web tokens and Google's keys
/// are often meant to be seen.
pub fn is_surely_token(value: &str) -> bool {
    let is_aws = ["AKIA", "ASIA"].iter().any(|prefix| value.starts_with(prefix));
    !["eyJ", "AIza"].iter().any(|prefix| value.starts_with(prefix))
        && (!is_aws || (value.len() == 20 && !value.contains(|c: char| c.is_ascii_lowercase())))
        && words(value, |c| c.is_ascii_alphanumeric()).any(|(_, run)| run.len() >= 16)
}

pub fn tokens(text: &str, add: &mut impl FnMut(&str, Range<usize>)) {
    for (at, word) in words(text, |c| c.is_ascii_alphanumeric() || "_-.".contains(c)) {
        let word = word.trim_end_matches('.');
        let fits = |(prefixes, least, _): &&(&[&str], usize, &str)| {
            let mut bodies = prefixes.iter().filter_map(|prefix| word.strip_prefix(prefix));
            bodies.any(|body| body.len() >= *least && is_random(body))
        };
        if word.len() >= 20
            && let Some((_, _, name)) = SHAPES.iter().find(fits)
            // Any JSON in base64 starts as a web token does.
            && (!word.starts_with("eyJ") || word.contains(".eyJ"))
        {
            add(name, at..at + word.len());
        }
    }
}

pub fn private_keys(text: &str, add: &mut impl FnMut(&str, Range<usize>)) {
    for (at, opening) in text.match_indices("-----BEGIN ") {
        let label = from(text, at + opening.len());
        let (label, rest) = label.split_at(run(label, |c| c.is_ascii_uppercase() || c == ' '));
        let Some(body) = rest.strip_prefix("-----").filter(|_| label.contains("PRIVATE KEY")) else {
            continue;
        };
        let body = body.get(..body.find("-----").unwrap_or(body.len())).unwrap_or_default();
        // Line by line, so that a false start cannot be used to hide the command that follows it.
        let start = at + opening.len() + label.len() + "-----".len();
        for (offset, line) in words(body, |c| c.is_ascii_alphanumeric() || "+/=".contains(c)) {
            if line.len() >= 24 && is_random(line) {
                add("a private key", start + offset..start + offset + line.len());
            }
        }
    }
}

pub fn url_passwords(text: &str) -> impl Iterator<Item = Range<usize>> {
    text.match_indices("://").filter_map(|(at, separator)| {
        let rest = from(text, at + separator.len());
        let authority = rest.get(..run(rest, |c| !c.is_whitespace() && !"/\"'".contains(c)))?;
        let (user, password) = authority.rsplit_once('@')?.0.split_once(':')?;
        let start = at + separator.len() + user.len() + 1;
        is_literal(password).then_some(start..start + password.len())
    })
}
