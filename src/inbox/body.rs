//! The JSON bodies of requests and replies.

use axum::Json;
use serde::de::DeserializeOwned;

use super::refusal::Refusal;

pub type Answer<T> = Result<Json<T>, Refusal>;

/// Parses a body whatever its content type says, so that a bare `curl -d` works.
pub fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Refusal> {
    serde_json::from_slice(body).map_err(|error| Refusal::Invalid(format!("the body is not valid: {error}")))
}
