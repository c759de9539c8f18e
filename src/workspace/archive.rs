//! What is in a tar or zip file, without unpacking it anywhere.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::CrcReader;
use flate2::bufread::MultiGzDecoder;
use lzma_rust2::XzReader;

use super::disk::{Disk, open};

/// A tar file has no table of contents, so it is read from its start, and only this far.
const MOST_UNPACKED: u64 = 32 << 20;
const MOST_MEMBERS: usize = 20_000;

/// A file in an archive.
pub struct Member {
    pub name: PathBuf,
    size: u64,
    checksum: u32,
}

impl Member {
    /// Whether the file at `path` has the same contents.
    pub fn is_at(&self, disk: &Disk, path: &Path) -> bool {
        let is_equal = || checksum(open(path)?.take(MOST_UNPACKED)).map(|sum| sum == self.checksum);
        disk.size(path) == Some(self.size) && (self.size > MOST_UNPACKED || is_equal() == Some(true))
    }
}

/// The members, as far as the limits allow, and whether those are all. The format is told by the first bytes.
pub fn members(path: &Path) -> (Vec<Member>, bool) {
    let mut members = Vec::new();
    let is_complete = open(path).and_then(|file| list(BufReader::new(file), &mut members)).is_some();
    (members, is_complete)
}

fn list(mut file: BufReader<File>, members: &mut Vec<Member>) -> Option<()> {
    let unpacked: Box<dyn Read> = match file.fill_buf().ok()? {
        [b'P', b'K', 3, 4, ..] => return list_zip(file, members),
        [0x1F, 0x8B, ..] => Box::new(MultiGzDecoder::new(file)),
        [0xFD, b'7', b'z', b'X', b'Z', ..] => Box::new(XzReader::new(file, true)),
        [0x28, 0xB5, 0x2F, 0xFD, ..] => Box::new(zstd::Decoder::with_buffer(file).ok()?),
        _ => Box::new(file),
    };
    let mut archive = tar::Archive::new(unpacked.take(MOST_UNPACKED));
    for entry in archive.entries().ok()? {
        let entry = entry.ok().filter(|_| members.len() < MOST_MEMBERS)?;
        let kind = entry.header().entry_type();
        if kind.is_file() || kind.is_symlink() {
            let (name, size) = (entry.path().ok()?.into_owned(), entry.size());
            members.push(Member { name, size, checksum: checksum(entry)? });
        }
    }
    (archive.into_inner().limit() > 0).then_some(())
}

fn list_zip(file: BufReader<File>, members: &mut Vec<Member>) -> Option<()> {
    let mut archive = zip::ZipArchive::new(file).ok()?;
    for index in 0..archive.len().min(MOST_MEMBERS) {
        let entry = archive.by_index_raw(index).ok()?;
        let name = entry.enclosed_name().filter(|_| !entry.is_dir());
        members.extend(name.map(|name| Member { name, size: entry.size(), checksum: entry.crc32() }));
    }
    (archive.len() <= MOST_MEMBERS).then_some(())
}

/// CRC-32, since that is what a zip file lists.
fn checksum(contents: impl Read) -> Option<u32> {
    let mut reader = CrcReader::new(contents);
    io::copy(&mut reader, &mut io::sink()).ok()?;
    Some(reader.crc().sum())
}
