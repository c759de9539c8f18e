//! What a grant is for, and whether that means the same on another machine.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::effect::EffectId;
use super::secrets::MASK;

/// In bytes, of a target that a hub is sent.
const LONGEST_PORTABLE: usize = 2000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Subject {
    Effect {
        effect: EffectId,
        target: String,
    },
    /// A program, alone or with one subcommand: "cargo", "cargo test".
    Program {
        program: String,
    },
    /// Reading in a folder.
    Folder {
        folder: PathBuf,
    },
}

impl Subject {
    pub(super) fn covers(&self, wanted: &Self) -> bool {
        match (self, wanted) {
            (Self::Program { program }, Self::Program { program: wanted }) => {
                program == wanted || wanted.split(' ').next() == Some(program)
            }
            (Self::Folder { folder }, Self::Folder { folder: wanted }) => wanted.starts_with(folder),
            _ => self == wanted,
        }
    }

    /// A grant that covers this program or read spells its subject as one of these.
    pub fn covering_names(&self) -> Vec<String> {
        match self {
            Self::Effect { effect, .. } => vec![effect.to_string()],
            Self::Program { program } => {
                program.split(' ').take(1).chain([&**program]).map(str::to_owned).collect()
            }
            Self::Folder { folder } => {
                folder.ancestors().map(|folder| folder.to_string_lossy().into_owned()).collect()
            }
        }
    }

    /// Whether it means the same on another machine, once it is relative to its project.
    pub fn is_portable(&self) -> bool {
        use EffectId::*;
        let text = match self {
            Self::Effect {
                effect: FsWriteOutside | DiskWipe | VolumeDelete | InfraShutdown | SystemChange | ProcessKill,
                ..
            }
            | Self::Folder { .. } => return false,
            Self::Effect { target: text, .. } | Self::Program { program: text } => text,
        };
        text.len() <= LONGEST_PORTABLE && !text.contains(MASK) && !may_name_outside_path(text)
    }

    /// The same subject with the project's root written as `.`.
    pub fn relative_to(&self, root: &Path) -> Self {
        match self {
            Self::Effect { effect, target } => {
                Self::Effect { effect: *effect, target: without_root(target, &root.to_string_lossy()) }
            }
            Self::Folder { folder } => match folder.strip_prefix(root) {
                Ok(inside) => Self::Folder { folder: Path::new(".").join(inside) },
                Err(_) => self.clone(),
            },
            Self::Program { .. } => self.clone(),
        }
    }
}

/// A target may be a whole command, so whatever looks like such a path counts. A URL with a host does not.
fn may_name_outside_path(target: &str) -> bool {
    let is_outside = |word: &str| {
        // As in `-f/etc/hosts`.
        let word = word.get(2..).filter(|_| word.starts_with('-')).unwrap_or(word);
        word.starts_with(['/', '~']) || word.split('/').any(|name| name == "..")
    };
    target.replace("://", ":").split(|c: char| c.is_whitespace() || "=,:;@'\"(<>".contains(c)).any(is_outside)
}

/// Replaces `root` with a dot wherever it stands as a whole path, or as the start of one.
fn without_root(target: &str, root: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "._-".contains(c);
    let mut pieces = target.split(root);
    let mut relative = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let whole = !relative.ends_with(in_name) && !piece.starts_with(in_name);
        relative.push_str(if whole { "." } else { root });
        relative.push_str(piece);
    }
    relative
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Effect { effect, target } => write!(f, "{effect} on {target}"),
            Self::Program { program } => write!(f, "running `{program}`"),
            Self::Folder { folder } => write!(f, "reading in {}", folder.display()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_outside_the_project_or_about_the_machine_is_not_portable() {
        for (effect, target, is_portable) in [
            (EffectId::FsDelete, "./notes\n./a..b/c", true),
            (EffectId::GitForcePush, ". origin/main", true),
            (EffectId::InfraDelete, "curl -X DELETE https://api.example.com/a in .: a", true),
            (EffectId::FsDelete, "./notes\n/home/ann/notes", false),
            (EffectId::FsDelete, "./notes by ~/bin/tidy (version 1)", false),
            (EffectId::DbDrop, "dropdb sqlite:///srv/a.db in .", false),
            (EffectId::DbDrop, "psql pg://ann:[masked]@db in .", false),
            (EffectId::InfraApply, "KUBECONFIG=/etc/k kubectl apply", false),
            (EffectId::InfraApply, "terraform -chdir=../live apply in .", false),
            (EffectId::InfraApply, "kubectl apply -f/srv/a.yml in .", false),
            (EffectId::ProcessKill, "node", false),
        ] {
            assert_eq!(
                Subject::Effect { effect, target: target.into() }.is_portable(),
                is_portable,
                "{target}"
            );
        }
    }

    #[test]
    fn only_the_root_itself_becomes_a_dot() {
        let relative = without_root("/w/shop/a /w/shop-admin /x/w/shop/b sqlite:/w/shop", "/w/shop");
        assert_eq!(relative, "./a /w/shop-admin /x/w/shop/b sqlite:.");
    }
}
