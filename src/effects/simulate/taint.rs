//! What a stretch of output or a file has in it that must not get to just anywhere.

use crate::effects::harm::{Finding, Harm, SecretSource};
use crate::effects::operation::Secret;

#[derive(Clone, Default)]
pub struct Taint {
    pub secret: Option<ReadSecret>,
    /// The URL that it came from.
    pub download: Option<String>,
}

#[derive(Clone)]
pub struct ReadSecret {
    /// The part that read it.
    pub part: usize,
    /// What showing it amounts to.
    pub finding: Finding,
}

impl ReadSecret {
    /// Whether it is one credential, asked for by name. Passing that to a service is what it is for.
    pub fn is_single(&self) -> bool {
        matches!(self.finding.harm, Harm::ShowSecret(SecretSource::Named(_))) && !self.is_environment()
    }

    pub fn is_environment(&self) -> bool {
        matches!(self.finding.harm, Harm::ShowSecret(SecretSource::Named(Secret::Environment)))
    }
}

impl Taint {
    pub fn is_empty(&self) -> bool {
        self.secret.is_none() && self.download.is_none()
    }

    pub fn add(&mut self, other: Self) {
        if other.secret.is_some() && self.secret.as_ref().is_none_or(ReadSecret::is_single) {
            self.secret = other.secret;
        }
        self.download = self.download.take().or(other.download);
    }
}
