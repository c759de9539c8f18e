//! Watches large projects for the hooks, and finishes their first checkpoints.
//!
//! Scanning a large tree on every call would be slow. So a hook asks the daemon which folders have changed
//! since its last question, and looks only at those.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;

use axum::Json;
use axum::body::Bytes;
use axum::extract::State;

use super::shared::Daemon;
use crate::checkpoint::{self, News, Question};
use crate::inbox::blocking;
use crate::inbox::body::{Answer, parse};
use crate::inbox::log::report;

pub async fn answer(State(daemon): State<Arc<Daemon>>, body: Bytes) -> Answer<Option<News>> {
    let Question { root, cursor, finish } = parse(&body)?;
    daemon.watching.asked.send_replace(());
    if finish {
        finish_first_checkpoint(daemon, root.0);
        return Ok(Json(None));
    }
    // Setting up a watch walks the whole tree.
    blocking(move || Ok(Json(lock(&daemon.watching.watches).answer(&root, cursor)))).await
}

fn finish_first_checkpoint(daemon: Arc<Daemon>, root: PathBuf) {
    if lock(&daemon.watching.unfinished).insert(root.clone()) {
        thread::spawn(move || {
            report(checkpoint::finish_first(&daemon.paths, &root));
            lock(&daemon.watching.unfinished).remove(&root);
        });
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
