//! Content: addressed by its hash, compressed, and cut into chunks where it is large, so that a large
//! file that changes a little costs a little.

use std::cell::RefCell;
use std::io::{self, Read, Write};

use anyhow::{Context, Result, ensure};
use fastcdc::v2020::StreamCDC;
use rusqlite::params;
use zstd::bulk::Compressor;

use super::connection::Store;
use crate::checkpoint::node::Content;

const SMALLEST_CHUNK: usize = 8 << 10;
const USUAL_CHUNK: usize = 16 << 10;
const LARGEST_CHUNK: usize = 64 << 10;
const COMPRESSION_LEVEL: i32 = 1;

thread_local! {
    /// Setting one up costs more than compressing a source file.
    static COMPRESSOR: RefCell<Compressor<'static>> = RefCell::new(Compressor::new(COMPRESSION_LEVEL).unwrap_or_default());
}

impl Store {
    /// Stores all that `source` has. The inner error is the source's, and the outer one the store's.
    pub fn put(&self, mut source: impl Read) -> Result<io::Result<Content>> {
        let mut start = Vec::with_capacity(SMALLEST_CHUNK + 1);
        if let Err(error) = source.by_ref().take(SMALLEST_CHUNK as u64 + 1).read_to_end(&mut start) {
            return Ok(Err(error));
        }
        if start.len() <= SMALLEST_CHUNK {
            return self.put_chunk(&start).map(Ok);
        }
        let (mut whole, mut chunks) = (blake3::Hasher::new(), Vec::new());
        for chunk in StreamCDC::new(start.chain(source), SMALLEST_CHUNK, USUAL_CHUNK, LARGEST_CHUNK) {
            let data = match chunk {
                Ok(chunk) => chunk.data,
                Err(error) => return Ok(Err(error.into())),
            };
            whole.update(&data);
            chunks.push(self.put_chunk(&data)?);
        }
        let hash = whole.finalize();
        if let Some(known) = self.find(&hash)? {
            return Ok(Ok(known));
        }
        let object = self.insert(&hash, None)?;
        for (position, chunk) in (0_i64..).zip(chunks) {
            self.run("INSERT INTO chunks VALUES (?, ?, ?)", [object, position, chunk])?;
        }
        Ok(Ok(object))
    }

    pub fn put_bytes(&self, bytes: &[u8]) -> Result<Content> {
        Ok(self.put(bytes)??)
    }

    /// The id of what `source` has, if the store has it too.
    pub fn identify(&self, source: impl Read) -> Result<Option<Content>> {
        self.find(&blake3::Hasher::new().update_reader(source)?.finalize())
    }

    /// Writes the content out, and fails if it is not what was stored.
    pub fn copy(&self, content: Content, mut to: impl Write) -> Result<()> {
        const GONE: &str = "its copy is no longer in the store";
        let sql = "SELECT hash FROM objects WHERE id = ?";
        let hash: [u8; 32] = self.one(sql, [content], |row| row.get(0))?.context(GONE)?;
        let sql = "SELECT chunk FROM chunks WHERE object = ? ORDER BY position";
        let chunks: Vec<Content> = self.all(sql, [content], |row| row.get(0))?;
        let mut whole = blake3::Hasher::new();
        for chunk in if chunks.is_empty() { vec![content] } else { chunks } {
            let sql = "SELECT data FROM objects WHERE id = ?";
            let data: Vec<u8> = self.one(sql, [chunk], |row| row.get(0))?.context(GONE)?;
            let data = zstd::bulk::decompress(&data, LARGEST_CHUNK).context("its copy is damaged")?;
            whole.update(&data);
            to.write_all(&data)?;
        }
        ensure!(whole.finalize() == hash, "its copy is damaged");
        Ok(())
    }

    pub fn read(&self, content: Content) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.copy(content, &mut bytes).map(|()| bytes)
    }

    /// The first chunk, which is enough to tell what kind of file it is.
    pub fn read_start(&self, content: Content) -> Result<Vec<u8>> {
        let sql = "SELECT chunk FROM chunks WHERE object = ? AND position = 0";
        self.read(self.one(sql, [content], |row| row.get(0))?.unwrap_or(content))
    }

    fn put_chunk(&self, data: &[u8]) -> Result<Content> {
        let hash = blake3::hash(data);
        match self.find(&hash)? {
            Some(known) => Ok(known),
            None => self.insert(&hash, Some(COMPRESSOR.with_borrow_mut(|zstd| zstd.compress(data))?)),
        }
    }

    fn find(&self, hash: &blake3::Hash) -> Result<Option<Content>> {
        self.one("SELECT id FROM objects WHERE hash = ?", [hash.as_bytes()], |row| row.get(0))
    }

    fn insert(&self, hash: &blake3::Hash, data: Option<Vec<u8>>) -> Result<Content> {
        self.run("INSERT INTO objects (hash, data) VALUES (?, ?)", params![hash.as_bytes(), data])?;
        self.is_unsynced.set(true);
        Ok(self.db.last_insert_rowid())
    }
}
