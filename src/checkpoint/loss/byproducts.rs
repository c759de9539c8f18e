//! What programs leave about as they run. It is kept like the rest, but nobody misses it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

const ENDINGS: &str = "log pid lock tmp temp swp orig rej o a d so dylib obj class pyc pyo gcda gcno profraw prof map \
    tsbuildinfo aux cache";
const NAMES: &str = ".DS_Store Thumbs.db nohup.out .coverage .eslintcache coverage.out coverage.xml lcov.info \
    junit.xml package-lock.json pnpm-lock.yaml go.sum";
/// How ELF and Mach-O files start.
const PROGRAM_MAGIC: [&[u8]; 2] = [b"\x7fELF", b"\xcf\xfa\xed\xfe"];
const BUNDLE_ENDINGS: &str = "js mjs css wasm gz br";
const SHORTEST_HASH: usize = 8;

pub fn is_named_as_one(path: &Path) -> bool {
    is_among(path.extension(), ENDINGS) || is_among(path.file_name(), NAMES)
}

pub fn is_program(start: &[u8]) -> bool {
    PROGRAM_MAGIC.iter().any(|magic| start.starts_with(magic))
}

/// For a bundler's `app-3f9a1c07.js`, the path without its hash, which the next build's file shares.
pub fn bundle(path: &Path) -> Option<PathBuf> {
    let name = path.file_name()?.to_str().filter(|_| is_among(path.extension(), BUNDLE_ENDINGS))?;
    let is_hash =
        |piece: &&str| piece.len() >= SHORTEST_HASH && piece.contains(|c: char| !c.is_ascii_lowercase());
    let hash = name.split(['-', '.']).rfind(is_hash)?;
    Some(path.with_file_name(name.replace(hash, "")))
}

fn is_among(word: Option<&OsStr>, list: &str) -> bool {
    word.is_some_and(|word| list.split_ascii_whitespace().any(|known| word == known))
}
