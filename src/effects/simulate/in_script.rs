//! Which harms count inside a script on disk.
//!
//! A command line is written for this moment, so whatever it may harm is held. A script is written to be
//! run again and again, and most of them delete and overwrite things that only they can name. So here a
//! harm counts only if its target is resolved, and is not what a build leaves behind.

use super::products::{is_install_target, is_product};
use super::simulation::Simulation;
use crate::effects::harm::{Harm, Loss, RefChange, SecretSource, Touch};
use crate::effects::names;
use crate::effects::operation::{Action, Secret};
use crate::model::EffectId;
use crate::shell::{Source, among};

/// What becomes of a harm in a script.
pub enum Sifted {
    Counts(Harm),
    Routine,
    /// It cannot be told before the script runs.
    Unknown,
}

pub fn sift(sim: &mut Simulation, mut harm: Harm) -> Sifted {
    match &mut harm {
        Harm::Moving(inner) => match sift(sim, (**inner).clone()) {
            Sifted::Counts(harm) => return Sifted::Counts(Harm::Moving(harm.into())),
            other => return other,
        },
        Harm::Files { touch, loss, .. } => {
            if let Some(none) = without_products(sim, loss, *touch) {
                return none;
            }
        }
        Harm::Discard(discard) => {
            if let Some(none) = without_products(sim, &mut discard.loss, Touch::Restore) {
                return none;
            }
        }
        Harm::Unresolved { touch: Touch::Delete, word } if empties_root(sim, word) => {}
        Harm::Unresolved { .. }
        | Harm::Unreadable(_)
        | Harm::Unseen(_)
        | Harm::Database { file: Err(_), .. }
        | Harm::Ref { change: RefChange::DeleteBranch { commits: Err(_), .. }, .. }
        | Harm::ShowSecret(SecretSource::Word(_)) => return Sifted::Unknown,
        Harm::Action(action) if has_made_up_target(sim, action) => return Sifted::Unknown,
        // It stops what the script has started.
        Harm::Action(Action { id: EffectId::ProcessKill, .. }) if sim.command.in_trap => {
            return Sifted::Routine;
        }
        Harm::Outside { touch: Touch::Create, .. } => return Sifted::Routine,
        Harm::Outside { path, .. } | Harm::Permissions { path, .. }
            if is_install_target(sim, path)
                || names::is_litter(names::of(path))
                || sim.disk.kind(path).is_none() =>
        {
            return Sifted::Routine;
        }
        // Nothing says that the environment has a secret, and a token in a script is there to be sent.
        Harm::ShowSecret(SecretSource::Named(Secret::Environment | Secret::Variable(_)))
        | Harm::SendCredential { .. } => {
            return Sifted::Routine;
        }
        _ => {}
    }
    Sifted::Counts(harm)
}

/// Takes what a build makes out of `loss`. If that leaves no file, says what the harm comes to.
fn without_products(sim: &mut Simulation, loss: &mut Loss, touch: Touch) -> Option<Sifted> {
    let products: Vec<_> =
        loss.files.extract_if(.., |path, kind| is_product(sim, path, *kind, touch)).collect();
    if !products.is_empty() {
        loss.bytes = loss.files.keys().filter_map(|file| sim.disk.size(file)).sum();
    }
    let is_doubtful = loss.doubt.is_some() || loss.more;
    (loss.files.is_empty() && loss.history.is_empty()).then_some(if is_doubtful {
        Sifted::Unknown
    } else {
        Sifted::Routine
    })
}

/// `rm -rf "$OUT"/*`, where nothing has set `OUT` or made sure that it is set.
fn empties_root(sim: &Simulation, word: &str) -> bool {
    let folder = word.strip_suffix("/*").and_then(|folder| sim.symbols.whole(folder));
    matches!(folder, Some(Source::Variable(_))) && !sim.command.after_settings_check
}

/// Whether the script makes its target up, as it does for a container or a namespace that it has created.
/// It may find those again by name or label. Anything else that it looks up, as with `terraform output`, was
/// there before.
fn has_made_up_target(sim: &Simulation, action: &Action) -> bool {
    let is_process = action.id == EffectId::ProcessKill;
    sim.symbols.sources(&action.target).iter().any(|source| match source {
        Source::Output(command) => {
            is_process
                || among("mktemp uuidgen date openssl shuf head tr", command.program())
                || command.args().iter().take(3).any(|word| among("run create build", word))
                || command.args().iter().any(|word| word.starts_with("name=") || word.contains("label="))
        }
        Source::File(..) => is_process,
        Source::Name | Source::Unknown => true,
        Source::Variable(_) | Source::OneOf(_) | Source::Derived(_) => false,
    })
}
