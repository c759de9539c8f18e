-- Tokens are stored as their SHA-256.
CREATE TABLE people (
    name    TEXT PRIMARY KEY,
    token   TEXT NOT NULL UNIQUE,
    cookie  TEXT NOT NULL UNIQUE,
    created BIGINT NOT NULL,
    grants_revision BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE machines (
    name         TEXT PRIMARY KEY,
    owner        TEXT REFERENCES people ON DELETE CASCADE,
    token        TEXT NOT NULL UNIQUE,
    keeps_grants BIGINT NOT NULL,
    created      BIGINT NOT NULL
);
CREATE INDEX machines_by_owner ON machines (owner);

-- One for each daemon that uses a machine's token. Several containers may share one.
CREATE TABLE links (
    id      TEXT PRIMARY KEY,
    machine TEXT NOT NULL REFERENCES machines ON DELETE CASCADE,
    version TEXT NOT NULL,
    epoch   TEXT NOT NULL,    -- changes whenever the daemon must publish everything again
    lease   BIGINT NOT NULL,  -- when it counts as gone, or 0 once it does
    seen    BIGINT NOT NULL,
    agents  TEXT NOT NULL DEFAULT '[]',
    losses  TEXT NOT NULL DEFAULT '[]'
);
CREATE INDEX links_by_machine ON links (machine);

-- What a person wants a machine to do, until it has answered or the person has stopped waiting.
CREATE TABLE commands (
    id      TEXT PRIMARY KEY,
    link    TEXT NOT NULL REFERENCES links ON DELETE CASCADE,
    expires BIGINT NOT NULL,
    body    TEXT NOT NULL,
    result  TEXT
);
CREATE INDEX commands_by_link ON commands (link);

-- A request with a link is a copy of that machine's.
ALTER TABLE requests ADD COLUMN link TEXT;
ALTER TABLE requests ADD COLUMN owner TEXT;
ALTER TABLE requests ADD COLUMN revision BIGINT NOT NULL DEFAULT 0;
CREATE INDEX requests_by_link ON requests (link, status) WHERE link IS NOT NULL;

-- Who sees a copy: its machine's owner, and the approvers that it names.
CREATE TABLE viewers (
    person  TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    request TEXT NOT NULL REFERENCES requests ON DELETE CASCADE,
    PRIMARY KEY (request, person)
);
CREATE INDEX viewers_by_person ON viewers (person);

-- The project grants that follow a person.
CREATE TABLE grants (
    owner   TEXT NOT NULL REFERENCES people ON DELETE CASCADE,
    id      TEXT NOT NULL,
    changed BIGINT NOT NULL,
    body    TEXT,  -- null once it is revoked
    PRIMARY KEY (owner, id)
);

CREATE TABLE settings (
    name    TEXT PRIMARY KEY,
    value   TEXT NOT NULL,
    expires BIGINT NOT NULL DEFAULT 0
);
