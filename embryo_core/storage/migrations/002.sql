-- Format 2: each fact stands in the table of the thing that it is about. format_2.py fills these
-- from format 1's rows, and then drops the tables named old_*.
-- A measurement's column has no type, so that 2 and 2.0 come back as they were given.

-- An act is one import, decision or correction. Each row that one adds names it in added_by.
ALTER TABLE imports RENAME TO acts;
ALTER TABLE acts RENAME COLUMN undone TO is_final;
ALTER TABLE acts ADD COLUMN kind TEXT NOT NULL DEFAULT 'import';
ALTER TABLE acts ADD COLUMN undoes INTEGER REFERENCES acts;
-- The names of an import's sheets, one a line.
ALTER TABLE acts ADD COLUMN sheets TEXT NOT NULL DEFAULT '';
CREATE UNIQUE INDEX acts_by_undone ON acts (undoes) WHERE undoes IS NOT NULL;
CREATE INDEX acts_by_kind ON acts (kind);
CREATE VIEW standing_acts AS SELECT * FROM acts
WHERE undoes IS NULL AND NOT EXISTS (SELECT 1 FROM acts undo WHERE undo.undoes = acts.id);

ALTER TABLE patients ADD COLUMN likeness TEXT NOT NULL DEFAULT '';
-- Her id and name, as ids.searchable has them.
ALTER TABLE patients ADD COLUMN search_key TEXT NOT NULL DEFAULT '';
ALTER TABLE patients ADD COLUMN name TEXT;
ALTER TABLE patients ADD COLUMN born TEXT;
ALTER TABLE patients ADD COLUMN merged_into INTEGER REFERENCES patients ON DELETE CASCADE;
ALTER TABLE patients ADD COLUMN added_by INTEGER REFERENCES acts;
CREATE INDEX patients_by_likeness ON patients (likeness);
CREATE INDEX patients_by_merger ON patients (merged_into) WHERE merged_into IS NOT NULL;

ALTER TABLE cycles ADD COLUMN name_key TEXT NOT NULL DEFAULT '';
ALTER TABLE cycles ADD COLUMN age;
ALTER TABLE cycles ADD COLUMN bmi;
ALTER TABLE cycles ADD COLUMN amh_ng_ml;
ALTER TABLE cycles ADD COLUMN egg_source TEXT;
ALTER TABLE cycles ADD COLUMN added_by INTEGER REFERENCES acts;
-- The latest act that changed it or any of its embryos.
ALTER TABLE cycles ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
-- Whether it is kept for research, and so stays off the worklist.
ALTER TABLE cycles ADD COLUMN is_archived INTEGER NOT NULL DEFAULT 0;
DROP INDEX cycles_by_key;
CREATE INDEX cycles_by_name ON cycles (name_key, patient);

CREATE TABLE transfers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT,
    date TEXT,
    kind TEXT,
    size INTEGER,
    added_by INTEGER REFERENCES acts
);

-- Each transfer has exactly one, under its own number.
CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY REFERENCES transfers ON DELETE CASCADE,
    pregnancy_test TEXT,
    heartbeats NUMERIC,
    pregnancy_loss TEXT,
    babies_born INTEGER,
    twins TEXT,
    live_birth TEXT,
    lost_to_follow_up TEXT,
    next_step TEXT,
    added_by INTEGER REFERENCES acts
);
CREATE INDEX outcomes_awaited ON outcomes (id) WHERE next_step IS NOT NULL;

-- others is JSON: timings, the lab's own columns, and whatever else has no column here.
CREATE TABLE new_embryos (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cycle INTEGER NOT NULL REFERENCES cycles ON DELETE CASCADE,
    embryo_id TEXT NOT NULL,
    embryo_key TEXT NOT NULL,
    name_key TEXT NOT NULL DEFAULT '',
    species TEXT NOT NULL,
    fate TEXT,
    transfer INTEGER REFERENCES transfers,
    gone TEXT,
    became INTEGER REFERENCES embryos ON DELETE CASCADE DEFERRABLE INITIALLY DEFERRED,
    day INTEGER,
    pronuclei INTEGER,
    day3_cells INTEGER,
    day3_grade TEXT,
    expansion TEXT,
    icm TEXT,
    te TEXT,
    diameter_um,
    iets INTEGER,
    quality TEXT,
    pgt TEXT,
    pgt_m TEXT,
    previous_transfers INTEGER,
    others TEXT NOT NULL DEFAULT '{}',
    awaits TEXT,
    added_by INTEGER REFERENCES acts,
    version INTEGER NOT NULL DEFAULT 1,
    CHECK (fate IS NULL OR (fate = 'transferred') = (transfer IS NOT NULL))
);
INSERT INTO new_embryos (id, cycle, embryo_id, embryo_key, species, version)
SELECT id, cycle, embryo_id, embryo_key, species, version FROM embryos;
CREATE TABLE old_facts AS SELECT id, facts, version FROM embryos;
-- The trail names embryos by number, so an erased one's is never given out again.
DELETE FROM sqlite_sequence WHERE name = 'new_embryos';
UPDATE sqlite_sequence SET name = 'new_embryos' WHERE name = 'embryos';
DROP TABLE embryos;
ALTER TABLE new_embryos RENAME TO embryos;
CREATE UNIQUE INDEX embryos_by_id ON embryos (cycle, embryo_key) WHERE gone IS NULL;
CREATE INDEX embryos_by_cycle ON embryos (cycle, gone);
CREATE INDEX embryos_by_key ON embryos (embryo_key, cycle);
CREATE INDEX embryos_by_name ON embryos (name_key, cycle);
CREATE INDEX embryos_by_transfer ON embryos (transfer) WHERE transfer IS NOT NULL;
CREATE INDEX embryos_by_successor ON embryos (became) WHERE became IS NOT NULL;
CREATE INDEX embryos_awaiting ON embryos (awaits) WHERE awaits IS NOT NULL;
CREATE INDEX embryos_by_act ON embryos (added_by);
CREATE INDEX embryos_undecided ON embryos (cycle)
WHERE fate IS NULL AND transfer IS NULL AND gone IS NULL;
-- For the worklist. They look for text as json.dumps writes it, which is quicker than parsing.
CREATE INDEX embryos_at_pgt ON embryos (cycle) WHERE instr(others, '"pgt_detail": "pending"');
CREATE INDEX embryos_unread ON embryos (cycle)
WHERE instr(others, ' not understood":') OR instr(others, '"Row not found":');
CREATE INDEX embryos_gone ON embryos (id) WHERE gone IS NOT NULL;

ALTER TABLE jobs ADD COLUMN is_dismissed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE pictures RENAME COLUMN import TO added_by;
ALTER TABLE pictures ADD COLUMN removed INTEGER NOT NULL DEFAULT 0;
ALTER TABLE time_lapses RENAME COLUMN import TO added_by;
ALTER TABLE dataset_embryos RENAME COLUMN import TO added_by;
ALTER TABLE decisions ADD COLUMN act INTEGER REFERENCES acts;
ALTER TABLE decisions ADD COLUMN witness TEXT NOT NULL DEFAULT '';
-- Those of format 1 have none, and were done on the day that they were recorded.
ALTER TABLE decisions ADD COLUMN done_on TEXT;
ALTER TABLE import_changes RENAME TO old_import_changes;
ALTER TABLE replaced_time_lapses RENAME TO old_time_lapses;

-- recordings.py says what frames now holds, and format_2_frames.py rewrites it.
ALTER TABLE time_lapses RENAME COLUMN video TO first_digest;
ALTER TABLE time_lapses ADD COLUMN is_counted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE time_lapses ADD COLUMN correction REAL;
CREATE INDEX time_lapses_by_digest ON time_lapses (first_digest);
CREATE INDEX time_lapses_marked ON time_lapses (embryo) WHERE events != '{}';
ALTER TABLE old_time_lapses RENAME COLUMN video TO first_digest;
ALTER TABLE old_time_lapses ADD COLUMN is_counted INTEGER NOT NULL DEFAULT 0;
ALTER TABLE old_time_lapses ADD COLUMN correction REAL;

-- Each value that an act replaced. The row belongs to the patient, cycle, embryo or transfer that
-- it names, and is erased with that. old and new take a value of any type.
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    act INTEGER NOT NULL REFERENCES acts,
    in_table TEXT NOT NULL,
    row INTEGER NOT NULL,
    field TEXT NOT NULL,
    old,
    new,
    patient INTEGER REFERENCES patients ON DELETE CASCADE,
    cycle INTEGER REFERENCES cycles ON DELETE CASCADE,
    embryo INTEGER REFERENCES embryos ON DELETE CASCADE,
    transfer INTEGER REFERENCES transfers ON DELETE CASCADE
);
CREATE INDEX changes_by_act ON changes (act);
CREATE INDEX changes_by_patient ON changes (patient) WHERE patient IS NOT NULL;
CREATE INDEX changes_by_cycle ON changes (cycle) WHERE cycle IS NOT NULL;
CREATE INDEX changes_by_embryo ON changes (embryo) WHERE embryo IS NOT NULL;
CREATE INDEX changes_by_transfer ON changes (transfer) WHERE transfer IS NOT NULL;
CREATE INDEX changes_of_pgt ON changes (act) WHERE field = 'pgt';
CREATE INDEX changes_of_files ON changes (field) WHERE in_table = 'time_lapses';

CREATE TABLE doubts (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    text TEXT NOT NULL,
    is_settled INTEGER NOT NULL,
    added_by INTEGER REFERENCES acts
);
CREATE INDEX doubts_by_embryo ON doubts (embryo);
