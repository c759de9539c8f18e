//! A decision on its way from `watch` to the daemon.

use crate::model::{DecisionForm, Request};

/// A decision to send, bound to the request as it was on screen.
pub struct Submission {
    pub id: String,
    pub form: DecisionForm,
}

impl Submission {
    pub fn new(seen: &Request, form: DecisionForm) -> Self {
        Self { id: seen.id.clone(), form: DecisionForm { digest: Some(seen.asked.digest.clone()), ..form } }
    }
}
