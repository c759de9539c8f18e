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

use super::api::Answer;
use super::refusal::Refusal;
use super::{Daemon, report};
use crate::checkpoint::{Filter, Timeline};
use crate::model::TimelineEntry;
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
    let unknown = Refusal::Unknown(format!("the timeline has no entry {id:?}; it may have expired"));
    let find = move |paths: &Paths| {
        let timeline = Timeline::open(paths)?;
        timeline.entry(&id)?.map(|entry| work(&timeline, entry)).transpose()
    };
    daemon.blocking(find).await?.ok_or(unknown)
}
