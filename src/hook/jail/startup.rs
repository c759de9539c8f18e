//! The line in the host's startup file that restarts its shell in the jail.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::model::{Action, Call, ShellLanguage};
use crate::state::Paths;
use crate::state::jail::SessionFolder;

/// The `$0` of a shell that has been restarted in the jail. Unlike a variable, it cannot be inherited.
const ENTERED: &str = "agent-shell";

/// PowerShell does not read the startup file, which is a script for bash or zsh.
pub fn uses_startup_file(call: &Call) -> bool {
    matches!(call.action, Action::Shell { language: ShellLanguage::Posix, .. })
}

/// Makes the shell start over in the jail, with the script that it was given.
pub fn startup_line(folder: &SessionFolder) -> Result<String> {
    let (holdpoint, folder) = (quoted(&Paths::binary()?)?, quoted(&folder.0)?);
    let again = r#""${BASH:-$ZSH_ARGZERO}" -c "${BASH_EXECUTION_STRING:-$ZSH_EXECUTION_STRING}""#;
    Ok(format!(
        r#"case $0 in {ENTERED}) ;; *) \exec {holdpoint} jail --session {folder} -- {again} {ENTERED}; \exit 1;; esac"#
    ))
}

pub fn has_startup_line(folder: &SessionFolder, file: &Path) -> bool {
    let text = fs::read_to_string(file).unwrap_or_default();
    startup_line(folder).is_ok_and(|line| text.contains(&line))
}

pub fn quoted(path: &Path) -> Result<String> {
    let text = path.to_str().with_context(|| format!("{} is not a UTF-8 path", path.display()))?;
    Ok(shlex::try_quote(text)?.into_owned())
}
