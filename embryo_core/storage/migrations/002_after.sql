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
CREATE TRIGGER changes_are_not_changed BEFORE UPDATE ON changes
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;
CREATE TRIGGER changes_are_not_cut BEFORE DELETE ON changes
WHEN OLD.in_table = 'datasets'
    OR EXISTS (SELECT 1 FROM embryos WHERE id = OLD.embryo)
    OR EXISTS (SELECT 1 FROM cycles WHERE id = OLD.cycle)
    OR EXISTS (SELECT 1 FROM patients WHERE id = OLD.patient)
    OR EXISTS (SELECT 1 FROM transfers WHERE id = OLD.transfer)
BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END;

-- The headers that were mapped on Upload begin the lab's profile.
UPDATE preferences SET name = 'profile', value = json_object('column', json(value))
WHERE name = 'columns';

-- These starters were trained anew, so what was worked out for the old ones is not of them.
DELETE FROM predictions WHERE model IN ('human-morphology', 'clinical-estimate', 'bovine-quality');
DELETE FROM studies WHERE model IN ('human-morphology', 'clinical-estimate', 'bovine-quality');
UPDATE preferences SET value = json_remove(value, '$."human-morphology"') WHERE name = 'thresholds';
