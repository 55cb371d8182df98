-- The index: how far each transcript has been read. Rebuilt from the transcripts when it is missing.
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    root TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    bad_lines INTEGER NOT NULL,
    last_activity INTEGER NOT NULL,
    digest TEXT NOT NULL
);
CREATE INDEX files_by_session ON files (session);
CREATE INDEX files_by_activity ON files (last_activity) WHERE agent IS NULL;

-- What `drains` and `simulate` need of a transcript (see spend/trace.rs), as it was at `stamp`.
CREATE TABLE IF NOT EXISTS traces (path TEXT PRIMARY KEY, session TEXT NOT NULL, stamp TEXT NOT NULL, data BLOB NOT NULL);
CREATE TRIGGER IF NOT EXISTS trace_goes_with_file AFTER DELETE ON files BEGIN DELETE FROM traces WHERE path = old.path; END;

-- A title is often the first prompt, so a forgotten session's is never written.
CREATE TRIGGER forget_title BEFORE INSERT ON files WHEN NEW.session IN (SELECT session FROM forgotten) BEGIN
    INSERT OR REPLACE INTO files VALUES (NEW.path, NEW.root, NEW.session, NEW.agent, NEW.size, NEW.modified,
        NEW.bad_lines, NEW.last_activity, json_set(NEW.digest, '$.title', ''));
    SELECT RAISE(IGNORE);
END;
-- Everything here is durable: it outlives the transcripts.

-- Runs of packed charges (see ledger.rs). A response may stand in several runs; readers count it once.
CREATE TABLE ledger (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    model TEXT NOT NULL,
    subagent INTEGER NOT NULL,
    charges BLOB NOT NULL,
    root TEXT NOT NULL
);
CREATE INDEX ledger_by_session ON ledger (session);

-- An item's content as JSON, or a part of an archived file: zstd-compressed, under its BLAKE3 hash.
CREATE TABLE blobs (hash BLOB PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE items (
    id INTEGER NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    turn INTEGER NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    tool TEXT,
    tokens INTEGER NOT NULL,
    blob BLOB NOT NULL,
    PRIMARY KEY (id, session)
);
CREATE INDEX items_by_session ON items (session);

-- A session's turns, its inherited ones included. `items` is a JSON list of item ids.
CREATE TABLE turns (
    session TEXT NOT NULL,
    number INTEGER NOT NULL,
    key INTEGER NOT NULL,
    time INTEGER NOT NULL,
    rewound INTEGER NOT NULL,
    line TEXT NOT NULL,
    items TEXT NOT NULL,
    PRIMARY KEY (session, number)
);

-- One row for each model call that we made. `text` is null while it runs, and if it failed.
CREATE TABLE summaries (
    key INTEGER NOT NULL,
    rolling INTEGER NOT NULL,
    session TEXT NOT NULL,
    turn INTEGER NOT NULL,
    time INTEGER NOT NULL,
    text TEXT,
    calls INTEGER NOT NULL DEFAULT 1,
    cost_usd REAL NOT NULL DEFAULT 0,
    PRIMARY KEY (key, rolling)
);
CREATE INDEX summaries_by_session ON summaries (session);

CREATE TABLE facts (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    text TEXT NOT NULL,
    author TEXT NOT NULL,
    session TEXT,
    turn INTEGER,
    time INTEGER NOT NULL,
    UNIQUE (project, text)
);

-- `child` goes on with the work of `parent`.
CREATE TABLE links (
    child TEXT PRIMARY KEY,
    parent TEXT NOT NULL,
    kind TEXT NOT NULL,
    time INTEGER NOT NULL,
    parent_bytes INTEGER NOT NULL,
    turns_before INTEGER NOT NULL
);
CREATE INDEX links_by_parent ON links (parent);

-- `session` is the one to go on with. `items` and `snapshot` are JSON lists of item ids.
CREATE TABLE receipts (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    verb TEXT NOT NULL,
    route TEXT NOT NULL,
    state TEXT NOT NULL,
    automatic INTEGER NOT NULL,
    time INTEGER NOT NULL,
    tokens_before INTEGER NOT NULL,
    tokens_after INTEGER NOT NULL,
    measured_saving INTEGER,
    items TEXT NOT NULL,
    snapshot TEXT NOT NULL,
    undoes INTEGER
);
CREATE INDEX receipts_by_session ON receipts (session);

CREATE TABLE pins (item INTEGER PRIMARY KEY, session TEXT NOT NULL);

-- Small JSON values. `scope` is a session id, a project, a config folder, or empty for everything.
CREATE TABLE settings (scope TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (scope, name));

-- What `forget` has removed. Text from before this time is not indexed or recalled from the transcript.
CREATE TABLE forgotten (session TEXT PRIMARY KEY, before INTEGER NOT NULL);

-- The files of archived sessions, as the client wrote them. `path` is relative to the config folder `root`.
-- `started` is the time of the session's first record, and `bytes` the length of the part.
CREATE TABLE archives (
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    root TEXT NOT NULL,
    path TEXT NOT NULL,
    part INTEGER NOT NULL,
    blob BLOB NOT NULL,
    bytes INTEGER NOT NULL,
    started INTEGER NOT NULL,
    PRIMARY KEY (session, path, part)
);
