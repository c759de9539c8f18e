//! Why the daemon did not do what it was asked.

use std::fmt;

use super::transport::ANSWER_TIMEOUT;
use crate::model::units;

/// Why a call to the daemon failed.
#[derive(Debug)]
pub enum Failure {
    /// The connection broke. A new daemon would do.
    Lost(std::io::Error),
    Frozen,
    Nonsense(String),
    /// The daemon understood, and said no.
    Refused(String),
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const HOW_TO_RESTART: &str = "run `holdpoint daemon stop`, and a new one starts when needed";
        match self {
            Self::Lost(error) => write!(f, "the connection to the daemon broke ({error})"),
            Self::Frozen => {
                write!(
                    f,
                    "the daemon did not answer within {}; {HOW_TO_RESTART}",
                    units::show_time(ANSWER_TIMEOUT)
                )
            }
            Self::Nonsense(why) => {
                write!(f, "the daemon's reply could not be understood ({why}); {HOW_TO_RESTART}")
            }
            Self::Refused(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Failure {}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Io(error) => Self::Lost(error),
            ureq::Error::Timeout(_) => Self::Frozen,
            other => Self::Nonsense(other.to_string()),
        }
    }
}
