//! Unix sockets at paths of any length.

use std::fs::Permissions;
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{self, Path};

/// What macOS lets a socket's address hold. Linux allows four bytes more.
const LONGEST_PATH: usize = 103;

/// Gives `open` a path to `socket` that is short enough to bind or connect to.
///
/// A long path is reached through a link to its folder, so the socket itself stays where every release looks for it.
/// The link lives for this one call, in a new private folder with a random name, which no other user can have prepared.
pub fn by_short_path<T>(socket: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let (Some(folder), Some(name)) = (socket.parent(), socket.file_name()) else { return open(socket) };
    if socket.as_os_str().len() <= LONGEST_PATH {
        return open(socket);
    }
    // `$TMPDIR` may be too long itself.
    let private = tempfile::Builder::new().permissions(Permissions::from_mode(0o700)).tempdir_in("/tmp");
    let private = private.map_err(|error| {
        io::Error::other(format!(
            "the path is too long for a socket, and no shorter one can be made in /tmp ({error}); \
             set HOLDPOINT_HOME to a shorter path"
        ))
    })?;
    let link = private.path().join("state");
    symlink(path::absolute(folder)?, &link)?;
    open(&link.join(name))
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::FileTypeExt;
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    fn a_long_path_is_reached_through_a_private_link_that_does_not_stay() {
        let root = tempfile::tempdir().unwrap();
        let socket = root.path().join("long ".repeat(40)).join("daemon.sock");
        fs::create_dir(socket.parent().unwrap()).unwrap();
        let _listener = by_short_path(&socket, |path| UnixListener::bind(path)).unwrap();
        let private = by_short_path(&socket, |path| {
            let private = path.ancestors().nth(2).unwrap();
            assert_eq!(private.metadata()?.permissions().mode() & 0o777, 0o700);
            UnixStream::connect(path).map(|_| private.to_owned())
        });
        assert!(!private.unwrap().exists());
        assert!(socket.metadata().unwrap().file_type().is_socket());
    }
}
