//! How long the link waits before it tries again.

use std::time::Duration;

use crate::inbox::log::report;
use crate::state::random_bytes;

/// Counts failures in a row, and logs the first.
#[derive(Default)]
pub struct Backoff(u32);

impl Backoff {
    /// Short for the first minute, since a person may be waiting. The jitter spreads out a crowd of machines.
    pub fn after(&mut self, error: anyhow::Error) -> Duration {
        if self.0 == 0 {
            report::<()>(Err(error));
        }
        self.0 = self.0.saturating_add(1);
        let longest = Duration::from_secs(if self.0 < 40 { 2 } else { 15 });
        let pause = (Duration::from_millis(50) * (1 << self.0.min(10))).min(longest);
        let random = random_bytes(1).ok().and_then(|bytes| bytes.first().copied()).unwrap_or(u8::MAX);
        pause / 2 + pause * u32::from(random) / 512
    }
}
