//! The errors that the daemon gives to its clients.
//!
//! Each [`Refusal`] has its HTTP status, and a message for a person in the `error` field of a JSON body.

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use serde_json::json;

use crate::model::Request;

#[derive(Debug)]
pub enum Refusal {
    Invalid(String),
    /// The caller is a guarded agent.
    Forbidden(String),
    Unknown(String),
    /// The request is decided otherwise, or is not what the person saw.
    Conflict(String, Box<Request>),
    Failed(anyhow::Error),
}

impl Refusal {
    pub fn message(&self) -> String {
        match self {
            Self::Invalid(text) | Self::Forbidden(text) | Self::Unknown(text) | Self::Conflict(text, _) => {
                text.clone()
            }
            Self::Failed(error) => format!("the daemon failed: {error:#}"),
        }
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
        let status = match self {
            Self::Invalid(_) => StatusCode::BAD_REQUEST,
            Self::Forbidden(_) => StatusCode::FORBIDDEN,
            Self::Unknown(_) => StatusCode::NOT_FOUND,
            Self::Conflict(_, standing) => {
                body["request"] = serde_json::to_value(standing).unwrap_or_default();
                StatusCode::CONFLICT
            }
            Self::Failed(_) => StatusCode::INTERNAL_SERVER_ERROR,
        };
        (status, Json(body)).into_response()
    }
}
