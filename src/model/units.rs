//! Times and sizes, as people write and read them.

use std::time::Duration;

use anyhow::{Context, Result};
use serde::{Deserialize, Deserializer, de};
use serde_json::Value;

const TIMES: &[(&str, f64)] =
    &[("", 1.0), ("ms", 0.001), ("s", 1.0), ("m", 60.0), ("h", 3600.0), ("d", 86_400.0)];
const SIZES: &[(&str, f64)] =
    &[("", 1.0), ("b", 1.0), ("kb", 1024.0), ("mb", 1_048_576.0), ("gb", 1_073_741_824.0)];

/// Ten years. Any time up to this can be added to a clock without overflow.
const LONGEST: f64 = 3650.0 * 86_400.0;

pub fn parse_time(text: &str) -> Result<Duration> {
    let seconds = quantity(text, TIMES).filter(|seconds| *seconds <= LONGEST);
    let seconds =
        seconds.with_context(|| format!("{text:?} is not a time; write seconds, or 90s, 3m, 1h, 7d"))?;
    Ok(Duration::from_secs_f64(seconds))
}

pub fn parse_size(text: &str) -> Result<u64> {
    let bytes = quantity(text, SIZES);
    Ok(bytes.with_context(|| format!("{text:?} is not a size; write bytes, or 512KB, 256MB, 2GB"))? as u64)
}

fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit.trim()))?;
    Some(number.parse::<f64>().ok()? * factor)
}

/// "45s", "3m", "1h 5m".
pub fn show_time(time: Duration) -> String {
    const UNITS: [(&str, u64); 4] = [("d", 86_400), ("h", 3600), ("m", 60), ("s", 1)];
    let seconds = time.as_secs();
    for (&(name, size), &(lesser, step)) in UNITS.iter().zip(&UNITS[1..]) {
        match (seconds / size, seconds % size / step) {
            (0, _) => {}
            (whole, 0) => return format!("{whole}{name}"),
            (whole, rest) => return format!("{whole}{name} {rest}{lesser}"),
        }
    }
    if seconds == 0 && !time.is_zero() { format!("{}ms", time.as_millis()) } else { format!("{seconds}s") }
}

/// How long after `earlier` came `later`: whole seconds, and none if the clock went back.
pub fn between(earlier: jiff::Timestamp, later: jiff::Timestamp) -> Duration {
    Duration::from_secs(later.duration_since(earlier).as_secs().try_into().unwrap_or(0))
}

/// "812 B", "1.5 MB".
pub fn show_size(bytes: u64) -> String {
    let exact = bytes as f64;
    let (name, size) = SIZES.iter().rfind(|(_, size)| exact >= *size).unwrap_or(&("b", 1.0));
    format!("{} {}", (exact / size * 10.0).round() / 10.0, name.to_uppercase())
}

/// For `#[serde(deserialize_with)]`: a time, as a number or a string.
pub fn time<'de, D: Deserializer<'de>>(input: D) -> Result<Duration, D::Error> {
    parse_time(&spelling(Value::deserialize(input)?)).map_err(de::Error::custom)
}

/// For `#[serde(deserialize_with)]`: a size, as a number or a string.
pub fn size<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    parse_size(&spelling(Value::deserialize(input)?)).map_err(de::Error::custom)
}

/// A string's contents, or any other value as it is written.
pub fn spelling(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_read_and_show() {
        for (text, shown) in
            [("0", "0s"), ("90", "1m 30s"), ("3m", "3m"), ("1.5 H", "1h 30m"), ("250ms", "250ms")]
        {
            assert_eq!(show_time(parse_time(text).unwrap()), shown);
        }
        for bad in ["", "m", "-1", "3 weeks", "1e9", "99999999999999999999d"] {
            assert!(parse_time(bad).is_err(), "{bad}");
        }
    }

    #[test]
    fn sizes_read_and_show() {
        for (text, shown) in [("0", "0 B"), ("812", "812 B"), ("1536kb", "1.5 MB"), ("2 GB", "2 GB")] {
            assert_eq!(show_size(parse_size(text).unwrap()), shown);
        }
    }
}
