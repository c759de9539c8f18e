//! What the person and the model are told when work vanishes that nobody agreed to lose.

use anyhow::Result;

use super::database;
use super::loss::Losses;
use super::node::Change;
use super::store::{Store, StoredEntry};
use crate::model::record::{Progress, Record};
use crate::model::text;

const MOST_NAMED: usize = 3;
const LONGEST_CALL: usize = 80;

#[derive(Debug, Clone)]
pub struct Notice {
    /// The timeline entry's.
    pub id: String,
    /// The session that was running the call.
    pub session: String,
    /// For the person.
    pub text: String,
    pub for_model: String,
    /// No call that ran at the same time has had this notice, so it goes to the inbox and the channels.
    pub is_first: bool,
}

impl Notice {
    /// `None` if each loss was agreed to, or has been reported before.
    pub(super) fn of(
        store: &Store,
        entry: &StoredEntry,
        changes: &[Change],
        losses: &Losses,
    ) -> Result<Option<Self>> {
        let (record, is_untold) = (&entry.record, entry.record.reported_until == 0);
        let (mut kept, mut gone, mut is_first) = (Vec::new(), Vec::new(), false);
        let is_unreported = |change: &&Change| change.last_seq > record.reported_until;
        let lost = changes.iter().filter(|change| losses.paths.binary_search(&change.path).is_ok());
        for change in
            lost.filter(is_unreported).filter(|change| !record.expected.approved.covers(&change.path))
        {
            let others = others(store, record, change)?;
            // Another agent's approved `rm` is no news, though it ran during this call.
            if others.iter().any(|other| {
                other.expected.approved.covers(&change.path) || other.expected.own.covers(&change.path)
            }) {
                continue;
            }
            is_first |= others.iter().all(|other| other.reported_until < change.last_seq);
            match change.before.and_then(|before| before.gap).filter(|_| !change.is_of_folder()) {
                Some(gap) => gone.push(format!("{} ({gap})", record.show(&change.path))),
                None => kept.push(record.show(&database::main_file(&change.path))),
            }
        }
        kept.dedup();
        let is_new = |tip: &&_| {
            (is_untold || !record.stranded.contains(tip))
                && !record.expected.approved_commits.contains(&tip.commit)
        };
        let tips: Vec<String> = losses.tips.iter().filter(is_new).map(|tip| tip.of.to_string()).collect();
        is_first |= !tips.is_empty();
        kept.extend(tips);

        let call = text::one_line(&record.call, LONGEST_CALL);
        let (what, is_first) =
            match record.expected.unheld.as_ref().filter(|_| is_untold && !changes.is_empty()) {
                Some(title) if kept.is_empty() && gone.is_empty() => (
                    format!(
                        "`{call}` ran without waiting, as it can be undone: {}.",
                        text::one_line(title, 200)
                    ),
                    true,
                ),
                None if kept.is_empty() && gone.is_empty() => return Ok(None),
                _ => (
                    format!("Work was lost during `{call}`: {}.", some(&[&kept[..], &gone[..]].concat())),
                    is_first,
                ),
            };
        let undo = format!("`holdpoint undo {}`", record.id);
        let (text, for_model) = match (kept.is_empty() && !gone.is_empty(), gone.is_empty()) {
            (true, _) => (
                format!("{what} No checkpoint has it."),
                format!("{what} No checkpoint has it. Tell the user."),
            ),
            (false, is_all_kept) => {
                let but = if is_all_kept { String::new() } else { format!(", except for {}", some(&gone)) };
                let advice =
                    "so do not recreate anything from memory. Unless the user asked for this, tell them now";
                (
                    format!("{what} {undo} brings it back{but}."),
                    format!(
                        "{what} holdpoint has kept the files{but}, {advice}. {undo} restores them; if you run it, the user is asked to approve."
                    ),
                )
            }
        };
        Ok(Some(Self { id: record.id.clone(), session: record.session.clone(), text, for_model, is_first }))
    }
}

/// The other calls that were running when the change happened. One that still waits in its dialog was not.
fn others(store: &Store, record: &Record, change: &Change) -> Result<Vec<Record>> {
    let mut others = Vec::new();
    for id in store.entries_of(change.seq)?.iter().filter(|id| **id != record.id) {
        let is_waiting =
            store.open_calls()?.iter().any(|call| call.id == *id && call.progress == Progress::Waiting);
        others.extend(store.entry(id)?.filter(|_| !is_waiting).map(|entry| entry.record));
    }
    Ok(others)
}

fn some(names: &[String]) -> String {
    let more = (names.len() > MOST_NAMED).then(|| format!("{} more", names.len() - MOST_NAMED));
    text::listed(names.iter().take(MOST_NAMED).map(|name| text::one_line(name, 200)).chain(more))
}
