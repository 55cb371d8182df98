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
