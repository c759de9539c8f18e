//! Refuses what is too large or comes too often, before any work is done for it.

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use axum::body::Body;
use axum::extract::Request;
use futures_util::StreamExt;

use super::refusal::Refusal;
use crate::model::link::LARGEST_BODY;
use crate::model::units;

const PER_SECOND: u32 = 50;
const BURST: u32 = 200;
/// A client that is still sending would see a broken connection in place of the refusal.
const DRAIN_FOR: Duration = Duration::from_secs(1);
const BODY_TIMEOUT: Duration = Duration::from_secs(20);

/// A token bucket for each caller, kept as the time at which it will be full again. Each replica counts by itself.
#[derive(Default)]
pub struct RateLimiter(Mutex<HashMap<String, Instant>>);

impl RateLimiter {
    pub fn check(&self, caller: &str, now: Instant) -> Result<(), Refusal> {
        let interval = Duration::from_secs(1) / PER_SECOND;
        let mut buckets = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let full_at = buckets.entry(caller.to_owned()).or_insert(now);
        let next = now.max(*full_at) + interval;
        if next - now > interval * BURST {
            return Err(Refusal::TooFrequent(format!(
                "{caller} has sent more than {PER_SECOND} posts a second; slow down"
            )));
        }
        *full_at = next;
        Ok(())
    }
}

/// The same request with its whole body read, if that is small enough.
pub async fn with_body_read(request: Request) -> Result<Request, Refusal> {
    let (parts, body) = request.into_parts();
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let read = async {
        while bytes.len() <= LARGEST_BODY
            && let Some(chunk) = chunks.next().await
        {
            bytes.extend_from_slice(&chunk?);
        }
        Ok::<_, axum::Error>(())
    };
    if !matches!(tokio::time::timeout(BODY_TIMEOUT, read).await, Ok(Ok(()))) {
        return Err(Refusal::Invalid("the body did not arrive whole".into()));
    }
    if bytes.len() > LARGEST_BODY {
        let _ =
            tokio::time::timeout(DRAIN_FOR, async { while let Some(Ok(_)) = chunks.next().await {} }).await;
        return Err(Refusal::TooLarge(format!(
            "the body is over the limit of {}",
            units::show_size(LARGEST_BODY as u64)
        )));
    }
    Ok(Request::from_parts(parts, Body::from(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_let_through_and_then_only_the_steady_rate() {
        let (limiter, start) = (RateLimiter::default(), Instant::now());
        let passed = |caller, at| (0..1000).filter(|_| limiter.check(caller, at).is_ok()).count() as u32;
        assert_eq!(passed("devbox", start), BURST);
        assert_eq!(passed("devbox", start + Duration::from_secs(1)), PER_SECOND);
        assert_eq!(passed("laptop", start), BURST);
    }
}
