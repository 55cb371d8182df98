-- The index: all that can be read again from the transcripts. It is no part of any migration: a change of format
-- drops it, as does a repair, and it is then made from this file.

-- How far each transcript has been read. `digest` is packed, and is readable only by the `reader` that wrote it.
CREATE TABLE files (
    path TEXT PRIMARY KEY,
    root TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    bad_lines INTEGER NOT NULL,
    last_activity INTEGER NOT NULL,
    project TEXT,
    title TEXT NOT NULL,
    reader INTEGER NOT NULL,
    digest BLOB NOT NULL
);
CREATE INDEX files_by_session ON files (session);
CREATE INDEX files_by_activity ON files (last_activity) WHERE agent IS NULL;

-- What `drains` and `simulate` need of a transcript, as it was at `stamp`.
CREATE TABLE IF NOT EXISTS traces (path TEXT PRIMARY KEY, session TEXT NOT NULL, stamp TEXT NOT NULL, data BLOB NOT NULL);
CREATE TRIGGER trace_goes_with_file AFTER DELETE ON files BEGIN DELETE FROM traces WHERE path = old.path; END;
