//! The hook's part in `jail = true`.
//!
//! When a session starts, the hook adds a line to the host's startup file, which each of its shells runs
//! first. That line restarts the shell in the jail. For each call the hook leaves a *ticket* that says which
//! extra folders the call may reach, and afterwards it tells the model if the jail caused an error. A call
//! that would run outside the jail is held. A host with no startup file is never jailed, and is left alone.

pub mod review;
mod startup;

use std::io::Write;

use anyhow::Result;

use self::startup::{has_startup_line, quoted, startup_line, uses_startup_file};
use super::context::Run;
use super::pending_call::PendingCall;
use crate::host::{Lifecycle, Output, Shell};
use crate::jail::{Jail, boundary};
use crate::model::{Action, Call, Opening, Origin, Verdict, text};
use crate::platform::on_path;
use crate::state::jail::{self, JailedSession, SessionFolder, Widening};
use crate::state::{Paths, env_files, files, project};

/// Writes the ticket that gives the call's shell, if it runs, the access that the request shows.
pub(super) fn issue_ticket(pending: &PendingCall) -> Result<()> {
    if !pending.run.config.jails()
        || !uses_startup_file(&pending.call)
        || pending.judgement.verdict == Verdict::Deny
    {
        return Ok(());
    }
    let folder = SessionFolder::of(&pending.run.paths, &pending.call.origin.session);
    if folder.session().is_none() {
        return Ok(());
    }
    let effects = || pending.judgement.parts.iter().flat_map(|part| &part.effects);
    let declared = |opening| {
        let declared = effects().filter(|effect| effect.opens == Some(opening));
        declared.filter_map(|effect| Some(effect.canonical.as_ref()?.into())).collect()
    };
    let outside = is_unsandboxed(&pending.call);
    folder.issue(
        &pending.call,
        Widening { outside, write: declared(Opening::Write), read: declared(Opening::Read) },
    )
}

/// Returns what the model should be told.
pub(super) fn on_event(run: &Run, origin: &Origin, event: &Lifecycle) -> Result<Option<String>> {
    let Some(shell) = run.host.shell().filter(|_| run.config.jails()) else { return Ok(None) };
    let folder = SessionFolder::of(&run.paths, &origin.session);
    match event {
        Lifecycle::SessionStart => return begin(run, shell, &folder, origin),
        Lifecycle::CallsEnded(calls) => {
            let shell_calls = || calls.iter().filter(|(call, _)| uses_startup_file(call));
            shell_calls().for_each(|(call, ending)| folder.end(call, ending));
            if let Some(((call, _), output)) = shell_calls().next().zip(shell.output(&run.payload.json))
                && after_call(run, &folder, call, &output)?
            {
                return Ok(Some(format!(
                    "That error probably comes from holdpoint's jail. {}",
                    how_to_ask(shell)?
                )));
            }
        }
        Lifecycle::Interrupted(_) => folder.interrupt(origin.agent.as_deref()),
        Lifecycle::SessionEnd => folder.remove(),
        Lifecycle::TurnStart(_) => folder.clear_failure(),
        Lifecycle::TurnEnd(_) | Lifecycle::FolderChanged | Lifecycle::FileChanged => {}
    }
    Ok(None)
}

fn begin(run: &Run, shell: &dyn Shell, folder: &SessionFolder, origin: &Origin) -> Result<Option<String>> {
    jail::sweep(&run.paths);
    // Not the current folder: a session starts again after compaction, wherever its shell has gone.
    let start = origin.workspace.as_deref().or(origin.cwd.as_deref());
    let project = start.and_then(|start| project::find(start, None, run.paths.home.as_deref()));
    let Some((startup_file, project)) = shell.startup_file().zip(project) else { return Ok(None) };
    if !has_startup_line(folder, &startup_file) {
        writeln!(files::append(&startup_file)?, "\n{}", startup_line(folder)?)?;
    }
    let (host, id) = (origin.host.to_owned(), origin.session.clone());
    folder.begin(&JailedSession {
        host,
        id,
        project: project.root,
        startup_file,
        paths: run.paths.clone(),
    })?;
    Ok(Some(format!(
        "holdpoint runs your shell commands in a jail. The project and temporary folders are writable, toolchains are \
         read-only, and other files are refused or seem not to exist. {}",
        how_to_ask(shell)?
    )))
}

/// Whether the call ran into the jail.
fn after_call(run: &Run, folder: &SessionFolder, call: &Call, output: &Output) -> Result<bool> {
    let Some(session) = folder.session() else { return Ok(false) };
    if !folder.was_entered() {
        // The host ignores the startup file. Without a record, the session's further calls are held.
        folder.remove();
        return Ok(false);
    }
    let suspects = boundary::suspects(&output.text, output.failed);
    if suspects.is_empty() || is_unsandboxed(call) {
        return Ok(false);
    }
    let jail = Jail::of(&run.paths, &session.project, Some(session.id), call.origin.turn.clone())?;
    let (layout, cwd) = (jail.layout(&run.paths), call.origin.cwd.as_ref().unwrap_or(&jail.project));
    let Some(line) = suspects.into_iter().find(|line| boundary::is_jails(line, cwd, &layout)) else {
        return Ok(false);
    };
    folder.set_failure(&text::one_line(&env_files::secrets(Some(&jail.project)).mask(line), 300))?;
    Ok(true)
}

fn is_unsandboxed(call: &Call) -> bool {
    matches!(call.action, Action::Shell { unsandboxed: true, .. })
}

fn how_to_ask(shell: &dyn Shell) -> Result<String> {
    let binary = Paths::binary()?;
    let is_on_path = on_path("holdpoint").is_some_and(|found| found == binary);
    let holdpoint = if is_on_path { "holdpoint".into() } else { quoted(&binary)? };
    Ok(format!(
        "Do not work around the jail. If you need more, ask the user by declaring the folders: \
         `{holdpoint} jail --read DIR --write DIR -- COMMAND`, with only the flags that you need and paths that \
         exist. If no folder would do, ask to run the command once outside the jail: {}.",
        shell.how_to_run_outside()
    ))
}
