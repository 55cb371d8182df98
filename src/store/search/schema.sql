-- The search index. It holds no copy of the text: a document says where its text is.

-- `stamp` is what the source looked like when it was last read to its end.
CREATE TABLE sources (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL,
    name TEXT NOT NULL,
    session TEXT NOT NULL,
    agent TEXT,
    project TEXT NOT NULL,
    stamp TEXT NOT NULL,
    position TEXT NOT NULL,
    UNIQUE (origin, name)
);
CREATE INDEX sources_by_session ON sources (session);

-- `offset` is where the item's record starts in its transcript, and `bytes` the length of its text.
CREATE TABLE documents (
    id INTEGER PRIMARY KEY,
    source INTEGER NOT NULL,
    item INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    label TEXT NOT NULL,
    offset INTEGER NOT NULL,
    bytes INTEGER NOT NULL
);
CREATE INDEX documents_by_source ON documents (source);
CREATE INDEX documents_by_item ON documents (item);

-- By document id. The columns arrive already cut into tokens, with a space after each.
CREATE VIRTUAL TABLE words USING fts5 (text, parts, scope, content = '', contentless_delete = 1, tokenize = ascii);
INSERT INTO words (words, rank) VALUES ('hashsize', 16777216), ('automerge', 8);

-- Embeddings for search by meaning, one signed byte for each dimension.
CREATE TABLE vectors (document INTEGER PRIMARY KEY, model INTEGER NOT NULL, vector BLOB NOT NULL);
