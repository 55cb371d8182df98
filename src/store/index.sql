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
