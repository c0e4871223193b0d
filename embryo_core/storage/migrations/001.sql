-- Columns named *_key hold the case-folded id, for matching and search.
CREATE TABLE patients (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient_id TEXT NOT NULL,
    patient_key TEXT NOT NULL UNIQUE
);

-- A batch that names no cycle gets a row of its own, with an empty cycle_id.
CREATE TABLE cycles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    patient INTEGER REFERENCES patients ON DELETE CASCADE,
    cycle_id TEXT NOT NULL,
    cycle_key TEXT NOT NULL,
    created TEXT NOT NULL,
    updated TEXT NOT NULL
);
CREATE INDEX cycles_by_patient ON cycles (patient);
CREATE INDEX cycles_by_key ON cycles (cycle_key, patient);
CREATE INDEX cycles_by_time ON cycles (updated);

CREATE TABLE imports (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    user TEXT NOT NULL,
    dataset TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE embryos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cycle INTEGER NOT NULL REFERENCES cycles ON DELETE CASCADE,
    embryo_id TEXT NOT NULL,
    embryo_key TEXT NOT NULL,
    species TEXT NOT NULL,
    facts TEXT NOT NULL,
    version INTEGER NOT NULL DEFAULT 1,
    UNIQUE (cycle, embryo_key)
);
CREATE INDEX embryos_pending ON embryos (cycle)
WHERE json_extract(facts, '$.fate') = 'transferred'
    AND json_extract(facts, '$.live_birth') IS NULL AND json_extract(facts, '$.babies_born') IS NULL;
CREATE INDEX embryos_by_key ON embryos (embryo_key, cycle);

CREATE TABLE pictures (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    import INTEGER REFERENCES imports,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    moment TEXT NOT NULL,
    stated INTEGER NOT NULL,
    plane INTEGER,
    day INTEGER,
    frame INTEGER,
    circle TEXT,
    from_time_lapse INTEGER NOT NULL
);
CREATE INDEX pictures_by_embryo ON pictures (embryo);
CREATE INDEX pictures_by_digest ON pictures (digest);
CREATE INDEX pictures_by_name ON pictures (name_key);
CREATE INDEX pictures_by_import ON pictures (import);

-- frames lists [number, hours, digest]; a video's frames have no digest, and it has its own.
CREATE TABLE time_lapses (
    embryo INTEGER PRIMARY KEY REFERENCES embryos ON DELETE CASCADE,
    import INTEGER REFERENCES imports,
    name TEXT NOT NULL,
    video TEXT NOT NULL,
    frames TEXT NOT NULL,
    clock TEXT NOT NULL,
    events TEXT NOT NULL,
    analysed INTEGER NOT NULL
);

-- A time-lapse as it was before a later import brought a longer one.
CREATE TABLE replaced_time_lapses (
    replaced_by INTEGER NOT NULL REFERENCES imports,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    import INTEGER,
    name TEXT,
    video TEXT,
    frames TEXT,
    clock TEXT,
    events TEXT,
    analysed INTEGER
);
CREATE INDEX replaced_time_lapses_by_embryo ON replaced_time_lapses (embryo);

CREATE TABLE dataset_embryos (
    dataset TEXT NOT NULL,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    import INTEGER REFERENCES imports,
    PRIMARY KEY (dataset, embryo)
) WITHOUT ROWID;
CREATE INDEX dataset_embryos_by_embryo ON dataset_embryos (embryo);

-- What undoing needs: the embryo as it was (NULL if new), and the version that the import left.
CREATE TABLE import_changes (
    import INTEGER NOT NULL REFERENCES imports,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    before TEXT,
    version INTEGER NOT NULL,
    PRIMARY KEY (import, embryo)
);
CREATE INDEX import_changes_by_embryo ON import_changes (embryo);

CREATE TABLE embeddings (
    digest TEXT NOT NULL,
    kind TEXT NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (digest, kind)
);

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    at TEXT NOT NULL,
    user TEXT NOT NULL,
    fate TEXT NOT NULL,
    note TEXT NOT NULL,
    shown TEXT NOT NULL
);
CREATE INDEX decisions_by_embryo ON decisions (embryo);

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE,
    dataset TEXT
);

CREATE TABLE activations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    model TEXT NOT NULL,
    at TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE trained_on (
    model TEXT NOT NULL,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    PRIMARY KEY (model, embryo)
) WITHOUT ROWID;
CREATE INDEX trained_on_by_embryo ON trained_on (embryo);

-- An empty dataset means out of fold. Embryos with one patient number share a fold.
CREATE TABLE predictions (
    model TEXT NOT NULL,
    dataset TEXT NOT NULL,
    slot TEXT NOT NULL,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    patient INTEGER NOT NULL,
    label INTEGER NOT NULL,
    score REAL NOT NULL,
    PRIMARY KEY (model, dataset, slot, embryo)
) WITHOUT ROWID;
CREATE INDEX predictions_by_embryo ON predictions (embryo);

-- result holds figures only, never ids.
CREATE TABLE studies (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    model TEXT NOT NULL,
    dataset TEXT NOT NULL,
    at TEXT NOT NULL,
    result TEXT NOT NULL
);

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    arguments TEXT NOT NULL,
    user TEXT NOT NULL,
    state TEXT NOT NULL,
    task TEXT NOT NULL DEFAULT '',
    done INTEGER NOT NULL DEFAULT 0,
    total INTEGER NOT NULL DEFAULT 1,
    curve TEXT NOT NULL DEFAULT '{}',
    message TEXT NOT NULL DEFAULT '',
    created REAL NOT NULL,
    task_started REAL NOT NULL,
    cancelled INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE preferences (name TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE users (
    name TEXT PRIMARY KEY COLLATE NOCASE,
    role TEXT NOT NULL,
    password_hash TEXT NOT NULL
);

CREATE TABLE logins (
    token_hash TEXT PRIMARY KEY,
    user TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    started REAL NOT NULL,
    last_used REAL NOT NULL
);

CREATE TABLE failed_logins (name_hash TEXT PRIMARY KEY, count INTEGER NOT NULL, at REAL NOT NULL);

-- subject names rows by number, which AUTOINCREMENT never gives out twice.
CREATE TABLE trail (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    at TEXT NOT NULL,
    user TEXT NOT NULL,
    action TEXT NOT NULL,
    subject TEXT NOT NULL
);
CREATE TRIGGER trail_is_not_changed BEFORE UPDATE ON trail
BEGIN SELECT RAISE(ABORT, 'the trail is append-only'); END;
CREATE TRIGGER trail_is_not_cut BEFORE DELETE ON trail
BEGIN SELECT RAISE(ABORT, 'the trail is append-only'); END;
