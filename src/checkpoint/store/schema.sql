-- Paths are absolute, as bytes. A node is JSON, and so is a record.

-- Content, by its BLAKE3 hash. `data` is compressed with zstd; it is NULL for a file that is cut into chunks.
CREATE TABLE objects (
    id   INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    data BLOB
);
CREATE TABLE chunks (
    object   INTEGER,
    position INTEGER,
    chunk    INTEGER NOT NULL,
    PRIMARY KEY (object, position)
) WITHOUT ROWID;

-- The latest checkpoint. A NULL stamp means that the path must be looked at again.
CREATE TABLE files (
    folder   BLOB,
    name     BLOB,
    stamp    INTEGER,
    descend  INTEGER NOT NULL,  -- a folder whose files can change while its stamp does not
    volatile INTEGER NOT NULL,  -- it can change without the watcher hearing of it
    node     TEXT NOT NULL,
    PRIMARY KEY (folder, name)
) WITHOUT ROWID;
CREATE INDEX volatile_files ON files (folder) WHERE volatile;
CREATE TABLE trees (
    root BLOB PRIMARY KEY,
    tree TEXT NOT NULL
) WITHOUT ROWID;

-- Every earlier checkpoint, as the changes that lead from it to the latest.
CREATE TABLE changes (
    seq    INTEGER PRIMARY KEY AUTOINCREMENT,
    path   BLOB NOT NULL,
    before TEXT,
    after  TEXT
);
CREATE INDEX changes_by_path ON changes (path);

-- A call gets its entry with its first change. `latest` is the seq of its last.
CREATE TABLE open_calls (
    id     TEXT PRIMARY KEY,
    record TEXT NOT NULL
) WITHOUT ROWID;
CREATE TABLE entries (
    id        TEXT NOT NULL UNIQUE,
    latest    INTEGER NOT NULL,
    project   BLOB NOT NULL,
    session   TEXT NOT NULL,
    at        INTEGER NOT NULL,            -- seconds since 1970
    precious  INTEGER NOT NULL DEFAULT 0,  -- it holds the only copy of someone's work
    notice    TEXT,
    undone_by TEXT,
    record    TEXT NOT NULL
);
CREATE INDEX entries_in_order ON entries (latest);
CREATE INDEX entries_by_session ON entries (session, latest);
CREATE INDEX notices ON entries (latest) WHERE notice IS NOT NULL;
CREATE TABLE during (
    entry  TEXT,
    change INTEGER,
    claim  TEXT NOT NULL,
    lost   INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (entry, change)
) WITHOUT ROWID;
CREATE INDEX during_by_change ON during (change);

-- The current turn of each session whose host does not number them.
CREATE TABLE turns (
    session TEXT PRIMARY KEY,
    started INTEGER NOT NULL  -- microseconds since 1970
) WITHOUT ROWID;
