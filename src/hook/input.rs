//! Reading a payload from stdin.

use std::io::{self, IsTerminal, Read};

use anyhow::{Context, Result, bail, ensure};

use crate::model::Json;
use crate::state::files;

const MAX_PAYLOAD_SIZE: u64 = 32 << 20;

pub fn read() -> Result<Json> {
    let mut stdin = io::stdin().lock();
    if stdin.is_terminal() {
        eprintln!("Paste a JSON payload, then press Ctrl-D.");
    }
    let mut bytes = Vec::with_capacity(4096);
    (&mut stdin).take(MAX_PAYLOAD_SIZE + 1).read_to_end(&mut bytes).context("cannot read stdin")?;
    if bytes.len() as u64 > MAX_PAYLOAD_SIZE {
        // A host that is still writing may take a broken pipe for a failed hook.
        let _ = io::copy(&mut stdin.take(8 * MAX_PAYLOAD_SIZE), &mut io::sink());
        bail!("the payload is over the limit of {} MB", MAX_PAYLOAD_SIZE >> 20);
    }
    parse(bytes)
}

pub fn parse(bytes: Vec<u8>) -> Result<Json> {
    let text = files::decode(bytes).context("cannot read the payload")?;
    ensure!(!text.trim().is_empty(), "the payload is empty; pipe a JSON payload into stdin");
    Json::parse(&text)
        .or_else(|_| Json::parse(&without_lone_surrogates(&text)))
        .context("the payload is not valid JSON")
}

/// JavaScript writes half a surrogate pair as an escape, which would fail the whole parse.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(start) = rest.find('\\') {
        let (before, escape) = rest.split_at(start);
        let (length, lone) = match (unit(escape), escape.get(6..).and_then(unit)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => (12, false),
            (Some(0xD800..=0xDFFF), _) => (6, true),
            _ => (if escape.starts_with("\\\\") { 2 } else { 1 }, false),
        };
        let (escape, after) = escape.split_at(length);
        repaired.push_str(before);
        repaired.push_str(if lone { "\\uFFFD" } else { escape });
        rest = after;
    }
    repaired + rest
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = br#""\ud83d \ud83d\ude00 \\ud83d \ude00""#;
        assert_eq!(super::parse(json.to_vec()).unwrap().value(), "\u{fffd} 😀 \\ud83d \u{fffd}");
    }
}
