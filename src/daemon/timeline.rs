//! Reads the timeline for the inbox, and serves `GET /v1/timeline`.
//!
//! Hooks write the timeline to the checkpoint store themselves. The daemon opens that store anew for each
//! read, and first records what has changed on disk since the last checkpoint.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{Query, State};
use serde::Deserialize;

use super::shared::Daemon;
use crate::checkpoint::{Filter, Target, Timeline, UndoOptions};
use crate::inbox::body::Answer;
use crate::inbox::log::report;
use crate::inbox::refusal::Refusal;
use crate::model::link::UndoForm;
use crate::model::{TimelineEntry, UndoOutcome};
use crate::state::Paths;

const DEFAULT_LIMIT: usize = 100;

/// The filters as a query string has them. An empty one keeps everything.
#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct Search {
    /// A project's root.
    pub project: String,
    pub session: String,
    /// Absolute, or from the project's root.
    pub path: String,
    pub before: String,
    pub limit: Option<usize>,
}

impl Search {
    pub fn needs_project(&self) -> bool {
        self.project.is_empty() && !self.path.is_empty() && Path::new(&self.path).is_relative()
    }

    pub fn filter(&self) -> Result<Filter, Refusal> {
        let given = |value: &String| Some(value.clone()).filter(|value| !value.is_empty());
        let absolute = |path: PathBuf, why: &str| match path.is_absolute() {
            true => Ok(path.components().collect()),
            false => Err(Refusal::Invalid(why.to_owned())),
        };
        let project =
            given(&self.project).map(|root| absolute(root.into(), "give the project by its absolute path"));
        let path = given(&self.path).map(|path| {
            absolute(
                Path::new(&self.project).join(path),
                "choose a project for that path, or give an absolute one",
            )
        });
        Ok(Filter {
            project: project.transpose()?,
            session: given(&self.session),
            path: path.transpose()?,
            before: given(&self.before),
        })
    }
}

pub async fn list(
    State(daemon): State<Arc<Daemon>>,
    search: Result<Query<Search>, QueryRejection>,
) -> Answer<Vec<TimelineEntry>> {
    let Query(search) = search?;
    entries(&daemon, search.filter()?, search.limit.unwrap_or(DEFAULT_LIMIT)).await.map(Json)
}

/// Newest first.
pub async fn entries(daemon: &Daemon, filter: Filter, limit: usize) -> Result<Vec<TimelineEntry>, Refusal> {
    if let Some(id) = &filter.before {
        with_entry(daemon, id.clone(), |_, _| Ok(())).await?;
    }
    let read = move |paths: &Paths| caught_up(paths, filter.project.as_deref())?.entries(&filter, limit);
    Ok(daemon.blocking(read).await?)
}

/// The timeline up to this moment, or as it is stored if it cannot be brought up to date.
pub fn caught_up(paths: &Paths, project: Option<&Path>) -> Result<Timeline> {
    let timeline = Timeline::open(paths)?;
    report(timeline.catch_up(project));
    Ok(timeline)
}

/// Runs `work` on the entry with exactly this id.
pub async fn with_entry<T: Send + 'static>(
    daemon: &Daemon,
    id: String,
    work: impl FnOnce(&Timeline, TimelineEntry) -> Result<T> + Send + 'static,
) -> Result<T, Refusal> {
    let paths = daemon.paths.clone();
    let find = move || {
        let (timeline, entry) = open_at(&paths, &id)?;
        Ok(work(&timeline, entry)?)
    };
    crate::inbox::blocking(find).await
}

/// The timeline, and its entry with exactly this id.
pub fn open_at(paths: &Paths, id: &str) -> Result<(Timeline, TimelineEntry), Refusal> {
    let timeline = Timeline::open(paths)?;
    let unknown = || Refusal::Unknown(format!("the timeline has no entry {id:?}; it may have expired"));
    let entry = timeline.entry(id)?.ok_or_else(unknown)?;
    Ok((timeline, entry))
}

pub fn undo(timeline: &Timeline, entry: &TimelineEntry, what: &UndoForm) -> Result<UndoOutcome> {
    report(timeline.catch_up(None));
    let options =
        UndoOptions { paths: &absolute(entry, &what.paths), force: what.force, ..UndoOptions::default() };
    let outcome = timeline.undo(&Target::Entry(entry.id.clone()), &options)?;
    if let Some(undo) = outcome.id.as_ref().filter(|_| what.is_rest && outcome.left.is_empty()) {
        timeline.mark_undone(&entry.id, undo)?;
    }
    Ok(outcome)
}

/// `paths` are as the entry lists them.
pub fn absolute(entry: &TimelineEntry, paths: &[String]) -> Vec<PathBuf> {
    paths.iter().map(|path| Path::new(&entry.project_root).join(path)).collect()
}
