-- Times are milliseconds since 1970, by the database's clock. An owner is a key's name, or ''.

CREATE TABLE api_keys (
    name       TEXT PRIMARY KEY,
    hash       TEXT UNIQUE, -- null once revoked
    created_at BIGINT NOT NULL
);

CREATE TABLE datasets (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    name       TEXT,
    whole      BIGINT NOT NULL, -- 0 while its columns are being written or removed
    created_at BIGINT NOT NULL,
    format     BIGINT NOT NULL,
    summary    TEXT NOT NULL
);
CREATE INDEX datasets_by_owner ON datasets (owner, id);
CREATE INDEX datasets_by_age ON datasets (whole, created_at);

CREATE TABLE jobs (
    id              TEXT PRIMARY KEY,
    owner           TEXT NOT NULL,
    dataset         TEXT NOT NULL,
    idempotency_key TEXT,
    state           TEXT NOT NULL, -- open, succeeded, failed or cancelled
    done            BIGINT NOT NULL,
    total           BIGINT NOT NULL,
    created_at      BIGINT NOT NULL,
    finished_at     BIGINT,
    format          BIGINT NOT NULL,
    request         TEXT NOT NULL,
    outcome         TEXT -- the result or the failure
);
CREATE INDEX jobs_by_owner ON jobs (owner, id);
CREATE INDEX jobs_by_dataset ON jobs (dataset);
CREATE INDEX jobs_by_age ON jobs (finished_at) WHERE finished_at IS NOT NULL;
CREATE INDEX jobs_open ON jobs (owner) WHERE state = 'open';
CREATE UNIQUE INDEX jobs_by_key ON jobs (owner, idempotency_key) WHERE idempotency_key IS NOT NULL;

-- Unfinished tasks only.
CREATE TABLE tasks (
    id          INTEGER PRIMARY KEY AUTOINCREMENT,
    job         TEXT NOT NULL REFERENCES jobs ON DELETE CASCADE,
    step        BIGINT NOT NULL,
    owner       TEXT NOT NULL,
    cost        DOUBLE PRECISION NOT NULL, -- of the whole job
    due         BIGINT NOT NULL,
    attempts    BIGINT NOT NULL DEFAULT 0,
    lease       BIGINT NOT NULL DEFAULT 0,
    lease_until BIGINT NOT NULL DEFAULT 0,
    progress    DOUBLE PRECISION NOT NULL DEFAULT 0
);
CREATE INDEX tasks_in_turn ON tasks (owner, due, id);
CREATE UNIQUE INDEX tasks_by_job ON tasks (job, step);

-- A dataset's columns; a job's model and the outputs of its tasks.
CREATE TABLE blobs (
    parent TEXT NOT NULL,
    part   BIGINT NOT NULL,
    chunk  BIGINT NOT NULL,
    bytes  BLOB NOT NULL,
    PRIMARY KEY (parent, part, chunk)
);
