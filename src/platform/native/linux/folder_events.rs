//! Changes in folders, from inotify. An event is queued before the write that causes it returns.

use std::ffi::OsStr;
use std::io;
use std::mem::MaybeUninit;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags};
use rustix::io::Errno;

use crate::platform::records::FolderEvent;

/// The file systems on which every write goes through this kernel: ext, XFS, Btrfs, F2FS, ZFS, bcachefs,
/// tmpfs and overlayfs. On a network or FUSE mount, another machine's writes raise no event.
const LOCAL: [u32; 8] =
    [0xEF53, 0x5846_5342, 0x9123_683E, 0xF2F5_2010, 0x2FC1_2FC1, 0xCA45_1A4E, 0x0102_1994, 0x794C_7630];

/// The events of any number of folders, kept until they are read.
pub struct Queue(OwnedFd);

impl Queue {
    pub fn new() -> io::Result<Self> {
        Ok(Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK)?))
    }

    /// Watches a folder's own entries. The error is `StorageFull` once the system's limit of watches is spent.
    pub fn watch(&self, folder: &Path) -> io::Result<i32> {
        if !rustix::fs::statfs(folder).is_ok_and(|found| LOCAL.contains(&(found.f_type as u32))) {
            return Err(io::ErrorKind::Unsupported.into());
        }
        let writes = WatchFlags::MODIFY | WatchFlags::CLOSE_WRITE | WatchFlags::ATTRIB;
        let names = WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MOVE;
        let flags = writes | names | WatchFlags::ONLYDIR | WatchFlags::DONT_FOLLOW | WatchFlags::EXCL_UNLINK;
        Ok(inotify::add_watch(&self.0, folder, flags)?)
    }

    pub fn unwatch(&self, watch: i32) {
        // It has ended by itself if its folder is gone.
        let _ = inotify::remove_watch(&self.0, watch);
    }

    /// The events since the last read. `None` if some may have been missed.
    pub fn read(&self) -> Option<Vec<FolderEvent>> {
        let (mut events, mut buffer) = (Vec::new(), [MaybeUninit::uninit(); 16 << 10]);
        let mut reader = inotify::Reader::new(&self.0, &mut buffer);
        loop {
            match reader.next() {
                Ok(event) if event.events().intersects(ReadFlags::QUEUE_OVERFLOW | ReadFlags::UNMOUNT) => {
                    return None;
                }
                Ok(event) => events.push(FolderEvent {
                    watch: event.wd(),
                    name: event.file_name().map(|name| OsStr::from_bytes(name.to_bytes()).to_owned()),
                    is_folder: event.events().contains(ReadFlags::ISDIR),
                    is_last: event.events().contains(ReadFlags::IGNORED),
                }),
                Err(error) => return (error == Errno::AGAIN).then_some(events),
            }
        }
    }
}

/// A descriptor that becomes readable once one of the paths is removed or moved.
pub fn on_removal(paths: &[&Path]) -> io::Result<OwnedFd> {
    let Queue(events) = Queue::new()?;
    for path in paths {
        inotify::add_watch(&events, *path, WatchFlags::DELETE_SELF | WatchFlags::MOVE_SELF)?;
    }
    Ok(events)
}
