//! The errors that an inbox gives to its clients.
//!
//! Each [`Refusal`] has its HTTP status, and a message for a person in the `error` field of a JSON body.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};

use super::role::is_hub;
use crate::model::Request;

#[derive(Debug)]
pub enum Refusal {
    Invalid(String),
    Unauthorized(String),
    /// The caller is a guarded agent, or not the one who may do this.
    Forbidden(String),
    Unknown(String),
    /// The request is decided otherwise, or is not what the person saw.
    Conflict(String, Box<Request>),
    TooLarge(String),
    TooFrequent(String),
    /// Another machine, or the database, cannot be reached.
    Unavailable(String),
    Failed(anyhow::Error),
}

impl Refusal {
    pub fn no_request(id: &str) -> Self {
        let advice = if is_hub() { "" } else { "; `holdpoint pending` lists those that are waiting" };
        Self::Unknown(format!("there is no request {id:?}{advice}"))
    }

    /// Another machine's refusal, from the status and the body that it gave.
    pub fn from_response(status: u16, mut body: Value) -> Self {
        let why = body["error"].as_str().unwrap_or("that machine gave no reason").to_owned();
        match (status, serde_json::from_value(body["request"].take())) {
            (409, Ok(request)) => Self::Conflict(why, request),
            (403, _) => Self::Forbidden(why),
            (404, _) => Self::Unknown(why),
            (400..500, _) => Self::Invalid(why),
            _ => Self::Unavailable(format!("on that machine, {why}")),
        }
    }

    pub fn message(&self) -> String {
        match self {
            Self::Invalid(text)
            | Self::Unauthorized(text)
            | Self::Forbidden(text)
            | Self::Unknown(text)
            | Self::Conflict(text, _)
            | Self::TooLarge(text)
            | Self::TooFrequent(text)
            | Self::Unavailable(text) => text.clone(),
            Self::Failed(error) => {
                format!("the {} failed: {error:#}", if is_hub() { "hub" } else { "daemon" })
            }
        }
    }

    pub fn status(&self) -> StatusCode {
        match self {
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::Unauthorized(_) => StatusCode::UNAUTHORIZED,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::Unknown(_) => StatusCode::NOT_FOUND,
            Self::Conflict(..) => StatusCode::CONFLICT,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::TooFrequent(_) => StatusCode::TOO_MANY_REQUESTS,
            Self::Unavailable(_) => StatusCode::SERVICE_UNAVAILABLE,
            Self::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        }
    }

    /// The request as it stands, where that is the cause.
    pub fn request(&self) -> Option<&Request> {
        if let Self::Conflict(_, request) = self { Some(request) } else { None }
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self::Failed(error)
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::Invalid(rejection.body_text())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut body = json!({"error": self.message()});
        if let Some(request) = self.request() {
            body["request"] = json!(request);
        }
        let retry_after = matches!(self, Self::TooFrequent(_)).then_some([(header::RETRY_AFTER, "1")]);
        (self.status(), retry_after, Json(body)).into_response()
    }
}
