CREATE TABLE requests (
    id      TEXT PRIMARY KEY,
    status  TEXT NOT NULL,
    created BIGINT NOT NULL,  -- microseconds since 1970, like every time here
    hook    TEXT NOT NULL,    -- this and the next two are JSON
    terms   TEXT NOT NULL,
    request TEXT NOT NULL
);
CREATE INDEX requests_by_status ON requests (status, created);
CREATE INDEX requests_by_age ON requests (created);
CREATE TABLE events (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    type    TEXT NOT NULL,
    request TEXT NOT NULL REFERENCES requests ON DELETE CASCADE
);
CREATE INDEX events_by_request ON events (request);
