//! What a grant must name to cover an effect or a program.

use super::programs;
use crate::model::{Effect, EffectId, Opening, Part, Subject};

/// The grant that would cover an effect, if one may.
pub fn subject_of(part: &Part, effect: &Effect) -> Option<Subject> {
    Some(match exact_subject(part, effect)? {
        Subject::Effect { effect, target } => {
            Subject::Effect { effect, target: programs::without_folder(part, &target).unwrap_or(target) }
        }
        subject => subject,
    })
}

pub fn exact_subject(part: &Part, effect: &Effect) -> Option<Subject> {
    let mut target = effect.canonical.clone()?;
    if let Some(origin) = effect.origin.as_ref().filter(|_| effect.id != EffectId::JailWiden) {
        target += &format!(" by {} (version {})", origin.file, part.script_digest.as_ref()?);
    }
    match effect.id {
        id if id.is_guard() || id == EffectId::ShellUnreadable => None,
        EffectId::JailWiden => {
            (effect.opens == Some(Opening::Read)).then(|| Subject::Folder { folder: target.into() })
        }
        effect => Some(Subject::Effect { effect, target }),
    }
}

pub fn program_of(part: &Part) -> Option<Subject> {
    let name = part.program.as_ref().filter(|_| part.plain)?;
    let program = part.subcommand.as_ref().map_or_else(|| name.clone(), |sub| format!("{name} {sub}"));
    Some(Subject::Program { program })
}
