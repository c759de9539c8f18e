//! The tools that a host has built in: reading, searching, changing and uploading files.

use std::path::PathBuf;
use std::rc::Rc;

use super::builder::{Builder, replaces};
use crate::effects::names;
use crate::effects::operation::git::{Git, GitOperation};
use crate::effects::operation::revision::Revision;
use crate::effects::operation::{Action, Data, GrantKey, Operation, Transfer, WriteMode};
use crate::model::{Change, EffectId};
use crate::shell::file_name;

/// `**/` in a pattern also stands for no folder at all.
pub fn read(out: &mut Builder, path: &str) {
    search(out, path, None, true);
    if path.contains("**/") {
        out.print(&path.replace("**/", ""));
    }
}

pub fn search(out: &mut Builder, path: &str, glob: Option<&str>, shows_content: bool) {
    out.part.read_only = true;
    if !shows_content {
        return out.list(path);
    }
    out.print(path);
    if let Some(glob) = glob.map(file_name).filter(|glob| names::may_match_secret(glob)) {
        out.print(&format!("{path}/{glob}"));
    }
}

/// All that the changes of one call write, to which lines may be moving from one of its files.
pub fn added(changes: &[Change]) -> Rc<str> {
    changes.iter().filter(|_| changes.len() > 1).map(Change::new_text).collect::<Vec<_>>().join("\n").into()
}

/// What a file tool or a patch does to one file.
pub fn change(out: &mut Builder, change: &Change, added: &Rc<str>) {
    let path = change.path().to_string_lossy();
    match change {
        Change::Write { content, .. } if replaces(&path, content) => out.rewrite(&path, content),
        Change::Write { .. } => revise(out, change, false, added),
        Change::Edit { .. } => revise(out, change, true, added),
        Change::Move { to, .. } => out.transfer(&[&path], &to.to_string_lossy(), Transfer::MOVE),
        Change::Delete { .. } => out.delete(&[&path], false),
    }
}

pub fn revise(out: &mut Builder, change: &Change, is_quoted: bool, added: &Rc<str>) {
    let (path, owned) = (change.path().to_string_lossy(), change.clone());
    let transform = Rc::new(move |text: &str| owned.applied_to(text));
    out.insert(&path, &change.new_text());
    out.write(&path, WriteMode::Revise(Revision { transform, is_quoted, added: Rc::clone(added) }));
}

pub fn upload(out: &mut Builder, files: &[PathBuf], text: &str, service: &str, destroys: Option<&str>) {
    out.send(files.iter().map(|file| Data::File(file.to_string_lossy().into_owned())), service);
    out.send_text(text, service);
    if let Some(target) = destroys {
        out.act(
            EffectId::InfraDelete,
            "Delete",
            target,
            &format!("it is on {service}, not in any checkpoint"),
        );
    }
}

pub fn remove_worktree(out: &mut Builder) {
    out.push(Operation::Git(Git { settings: Vec::new(), operation: GitOperation::RemoveOwnWorktree }));
}

pub fn leave_sandbox(out: &mut Builder) {
    let detail = "it can reach any file and host that you can";
    out.push(Operation::Action(Action::new(
        EffectId::JailWiden,
        "Run",
        "outside the sandbox",
        detail,
        GrantKey::None,
    )));
}
