//! The one thread that runs all connections, and the pool for work that may block.

use anyhow::Result;

/// Runs `work` on another thread, where it may wait for a lock or the disk. It finishes even if the caller
/// is dropped.
pub async fn blocking<T, E>(work: impl FnOnce() -> Result<T, E> + Send + 'static) -> Result<T, E>
where
    T: Send + 'static,
    E: From<anyhow::Error> + Send + 'static,
{
    tokio::task::spawn_blocking(work).await.map_err(anyhow::Error::from)?
}

/// The runtime that an inbox is served on.
pub fn runtime() -> Result<tokio::runtime::Runtime> {
    /// Enough that a few slow jobs leave room for the rest. A crowd then queues, at no cost in threads.
    const MOST_BLOCKING_THREADS: usize = 16;

    Ok(tokio::runtime::Builder::new_current_thread()
        .max_blocking_threads(MOST_BLOCKING_THREADS)
        .enable_all()
        .build()?)
}
