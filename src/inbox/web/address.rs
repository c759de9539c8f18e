//! Reads the filters in a page's address.

use axum::extract::Query;
use axum::extract::rejection::QueryRejection;
use serde::{Deserialize, Deserializer};

use crate::inbox::refusal::Refusal;

/// A page's query, or an error without the parser's own words.
pub fn query<T>(parsed: Result<Query<T>, QueryRejection>) -> Result<T, Refusal> {
    let Query(query) = parsed.map_err(|_| {
        Refusal::Invalid("the filters in this address are not valid; remove what follows the “?”".into())
    })?;
    Ok(query)
}

/// For `#[serde(deserialize_with)]`: whatever is not a number means the first page.
pub fn page_number<'de, D: Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    Ok(String::deserialize(input)?.parse().unwrap_or(0))
}
