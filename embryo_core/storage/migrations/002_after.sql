DROP TABLE old_facts;
DROP TABLE old_import_changes;
DROP TABLE old_time_lapses;

-- History is only added to. Its rows go only with what they are about.
CREATE TRIGGER acts_are_not_changed
BEFORE UPDATE OF id, at, user, kind, undoes, is_final ON acts
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER acts_are_not_cut BEFORE DELETE ON acts
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER decisions_are_not_changed BEFORE UPDATE ON decisions
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER decisions_are_not_cut BEFORE DELETE ON decisions
WHEN EXISTS (SELECT 1 FROM embryos WHERE id = OLD.embryo)
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
-- An erased patient's name has to go also from a dataset's history, or another patient's.
CREATE TRIGGER changes_are_not_changed BEFORE UPDATE ON changes
WHEN OLD.in_table != 'datasets'
    AND NOT (OLD.in_table = 'patients' AND OLD.field IN ('name', 'born', 'search_key'))
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER changes_are_not_cut BEFORE DELETE ON changes
WHEN OLD.in_table = 'datasets'
    OR EXISTS (SELECT 1 FROM embryos WHERE id = OLD.embryo)
    OR EXISTS (SELECT 1 FROM cycles WHERE id = OLD.cycle)
    OR EXISTS (SELECT 1 FROM patients WHERE id = OLD.patient)
    OR EXISTS (SELECT 1 FROM transfers WHERE id = OLD.transfer)
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;

-- When the role or password was last set, so that a restore keeps the later ones.
ALTER TABLE users ADD COLUMN changed TEXT NOT NULL DEFAULT '';

-- Beside each time of day, how long the computer had been running, which nobody can set.
ALTER TABLE logins ADD COLUMN started_uptime REAL NOT NULL DEFAULT 0;
ALTER TABLE logins ADD COLUMN used_uptime REAL NOT NULL DEFAULT 0;
ALTER TABLE failed_logins ADD COLUMN uptime REAL NOT NULL DEFAULT 0;
-- Format 1 kept a plain digest of whatever was typed as a name, which may have been a password.
DELETE FROM failed_logins;

-- The rows that an entry is about. They are no foreign keys, since the entry outlasts them.
ALTER TABLE trail ADD COLUMN act INTEGER;
ALTER TABLE trail ADD COLUMN cycle INTEGER;
ALTER TABLE trail ADD COLUMN embryo INTEGER;
-- Format 1 has them only in the subject. CAST reads the number that a text begins with.
DROP TRIGGER trail_is_not_changed;
UPDATE trail SET act = CAST(substr(subject, length('import ')) AS INTEGER)
WHERE action = 'imported' AND subject GLOB 'import [0-9]*';
UPDATE trail SET cycle = CAST(substr(subject, length('cohort ')) AS INTEGER)
WHERE subject GLOB 'cohort [0-9]*';
UPDATE trail
SET embryo = CAST(substr(subject, instr(subject, 'embryo ') + length('embryo ')) AS INTEGER)
WHERE subject GLOB 'embryo [0-9]*' OR subject GLOB 'picture [0-9]* of embryo [0-9]*';
CREATE TRIGGER trail_is_not_changed BEFORE UPDATE ON trail
BEGIN SELECT RAISE(ABORT, 'the trail is append-only'); END;
CREATE INDEX trail_by_day ON trail (substr(at, 1, 10));
CREATE INDEX trail_by_user ON trail (user);
CREATE INDEX trail_by_action ON trail (action);
CREATE INDEX trail_by_user_and_action ON trail (user, action);
CREATE INDEX trail_by_act ON trail (act) WHERE act IS NOT NULL;
CREATE INDEX trail_by_cycle ON trail (cycle) WHERE cycle IS NOT NULL;
CREATE INDEX trail_by_embryo ON trail (embryo) WHERE embryo IS NOT NULL;
CREATE INDEX time_lapses_by_act ON time_lapses (added_by);
CREATE INDEX changes_by_former_transfer ON changes (old) WHERE field = 'transfer';

-- The headers that were mapped on Upload begin the lab's profile.
UPDATE preferences SET name = 'profile', value = json_object('column', json(value))
WHERE name = 'columns';

-- These starters were trained anew, so what was worked out for the old ones is not of them.
DELETE FROM predictions WHERE model IN ('human-morphology', 'clinical-estimate', 'bovine-quality');
DELETE FROM studies WHERE model IN ('human-morphology', 'clinical-estimate', 'bovine-quality');
UPDATE preferences SET value = json_remove(value, '$."human-morphology"') WHERE name = 'thresholds';

-- A study named its target's column, but not its sides. The job that ran it did.
UPDATE studies SET result = json_patch(result, coalesce((
    SELECT json_object(
        'positive', json_extract(arguments, '$.settings.positive'),
        'negative', json_extract(arguments, '$.settings.negative'))
    FROM jobs WHERE jobs.kind = 'study' AND state = 'done'
    AND json_extract(arguments, '$.study') = studies.kind
    AND json_extract(arguments, '$.dataset') = studies.dataset
    AND json_extract(arguments, '$.settings.target') = json_extract(result, '$.target')
    AND json_extract(arguments, '$.settings.positive') != ''
    AND julianday(created, 'unixepoch') <= julianday(studies.at) ORDER BY jobs.id DESC), '{}'))
WHERE json_valid(result) AND kind != 'evaluation';

-- Watched folders. A mark is the digest of a name, so that only the two tables of what waits for a
-- person hold any file's name.
CREATE TABLE watched_folders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL UNIQUE,
    dataset TEXT NOT NULL,
    is_on INTEGER NOT NULL DEFAULT 0,
    looked_at TEXT,
    imported_at TEXT,
    trouble TEXT NOT NULL DEFAULT '',
    of_erased INTEGER NOT NULL DEFAULT 0
);

CREATE TABLE watched_files (
    mark TEXT PRIMARY KEY,
    size INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    state TEXT NOT NULL,
    content TEXT NOT NULL DEFAULT '',
    inner_path TEXT NOT NULL DEFAULT '',
    source TEXT NOT NULL DEFAULT ''
) WITHOUT ROWID;

-- What each sheet said when it was last imported. All of it is digests.
CREATE TABLE watched_cells (
    sheet TEXT NOT NULL,
    subject TEXT NOT NULL,
    patient TEXT NOT NULL,
    cells TEXT NOT NULL,
    PRIMARY KEY (sheet, subject)
) WITHOUT ROWID;

CREATE TABLE watched_marks (kind TEXT, mark TEXT, PRIMARY KEY (kind, mark)) WITHOUT ROWID;

-- While an import is under way, its rows name its user, and act is the lowest that it can have.
CREATE TABLE watched_imports (source TEXT NOT NULL, act INTEGER NOT NULL, begun_by TEXT);
CREATE INDEX watched_imports_by_source ON watched_imports (source);
CREATE INDEX watched_imports_by_act ON watched_imports (act);
CREATE INDEX watched_imports_under_way ON watched_imports (act) WHERE begun_by IS NOT NULL;

-- Those that are yet to be analysed.
CREATE TABLE watched_cohorts (cycle INTEGER PRIMARY KEY);

CREATE TABLE waiting_groups (
    mark TEXT PRIMARY KEY,
    folder INTEGER NOT NULL REFERENCES watched_folders ON DELETE CASCADE,
    shown TEXT,
    answers TEXT NOT NULL,
    done TEXT NOT NULL,
    tried_files TEXT NOT NULL,
    tried_with TEXT NOT NULL,
    files TEXT NOT NULL
);

CREATE TABLE waiting_notes (
    mark TEXT PRIMARY KEY,
    folder INTEGER NOT NULL REFERENCES watched_folders ON DELETE CASCADE,
    about TEXT NOT NULL,
    text TEXT NOT NULL
);
CREATE INDEX waiting_notes_by_subject ON waiting_notes (about);

CREATE TABLE waiting_holds (
    file_group TEXT NOT NULL,
    embryo INTEGER NOT NULL REFERENCES embryos ON DELETE CASCADE,
    PRIMARY KEY (embryo, file_group)
) WITHOUT ROWID;

-- Who has been erased or removed. removals.py says what the columns hold.
CREATE TABLE removals (
    kind TEXT NOT NULL,
    mark TEXT NOT NULL,
    patients TEXT NOT NULL,
    at TEXT NOT NULL,
    PRIMARY KEY (kind, mark, at)
);

-- An entry whose data does not match its checksum is computed again, as those of format 1 are.
DELETE FROM embeddings;
ALTER TABLE embeddings ADD COLUMN checksum INTEGER;
