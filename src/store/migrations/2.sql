-- What is stored belongs to a context: a session and, for a subagent, its `agent`, which is otherwise empty.

ALTER TABLE receipts ADD COLUMN agent TEXT NOT NULL DEFAULT '';

ALTER TABLE items RENAME TO items_1;
CREATE TABLE items (
    id INTEGER NOT NULL,
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    project TEXT NOT NULL,
    turn INTEGER NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    tool TEXT,
    tokens INTEGER NOT NULL,
    blob BLOB NOT NULL,
    PRIMARY KEY (id, session, agent)
);
INSERT INTO items SELECT id, session, '', project, turn, time, kind, label, tool, tokens, blob FROM items_1 ORDER BY rowid;
DROP TABLE items_1;
CREATE INDEX items_by_session ON items (session);

ALTER TABLE turns RENAME TO turns_1;
CREATE TABLE turns (
    session TEXT NOT NULL,
    agent TEXT NOT NULL,
    number INTEGER NOT NULL,
    key INTEGER NOT NULL,
    time INTEGER NOT NULL,
    rewound INTEGER NOT NULL,
    line TEXT NOT NULL,
    items TEXT NOT NULL,
    PRIMARY KEY (session, agent, number)
);
INSERT INTO turns SELECT session, '', number, key, time, rewound, line, items FROM turns_1;
DROP TABLE turns_1;

-- `agent` is null where format 1 wrote the run. `machine` is empty but for imported runs, whose `root` is empty.
ALTER TABLE ledger ADD COLUMN agent TEXT;
ALTER TABLE ledger ADD COLUMN machine TEXT NOT NULL DEFAULT '';
CREATE INDEX ledger_of_format_1 ON ledger (session) WHERE agent IS NULL;

-- A worktree's project is now its repository, so the folder to resume in is kept apart from it.
ALTER TABLE archives ADD COLUMN folder TEXT NOT NULL DEFAULT '';
UPDATE archives SET folder = project;
