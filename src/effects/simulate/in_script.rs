//! Which harms count inside a script on disk.
//!
//! A command line is written for this moment, so whatever it may harm is held. A script is written to be
//! run again and again, and most of them delete and overwrite things that only they can name. So here a
//! harm counts only if its target is resolved, and is not what a build leaves behind.

use super::simulation::Simulation;
use crate::effects::harm::{Harm, Loss, RefChange, SecretSource, Touch};

/// What becomes of a harm in a script.
pub enum Sifted {
    Counts(Harm),
    Routine,
    /// It cannot be told before the script runs.
    Unknown,
}

pub fn sift(sim: &Simulation, harm: Harm) -> Sifted {
    match harm {
        Harm::Moving(harm) => match sift(sim, *harm) {
            Sifted::Counts(harm) => Sifted::Counts(Harm::Moving(harm.into())),
            other => other,
        },
        Harm::Files { loss: Loss { ref files, ref history, .. }, .. }
            if files.is_empty() && history.is_empty() =>
        {
            Sifted::Unknown
        }
        Harm::Unresolved { .. }
        | Harm::Unreadable(_)
        | Harm::Unseen(_)
        | Harm::Database { file: Err(_), .. }
        | Harm::Ref { change: RefChange::DeleteBranch { commits: Err(_), .. }, .. }
        | Harm::ShowSecret(SecretSource::Word(_)) => Sifted::Unknown,
        Harm::Outside { touch, .. } if touch != Touch::Delete => Sifted::Routine,
        Harm::SendCredential { .. } => Sifted::Routine,
        harm => Sifted::Counts(harm),
    }
}
