"""Find the later act that builds on an earlier one, and so keeps that from being undone.

Each query gives acts' numbers. `:act` is the earlier act, and `mine` one of its changes.
"""

from embryo_core.storage import tables
from embryo_core.storage.workspace import Workspace

FILE_TABLES = ("pictures", "time_lapses", "doubts")

_ADDED = "SELECT id FROM embryos WHERE added_by = :act"
_GIVEN_AWAY = """
    SELECT embryo FROM changes WHERE act = :act AND field = 'cycle'
    UNION SELECT new FROM changes WHERE act = :act AND field = 'became'"""
# Embryos that would be gone, or be somebody else's, once the act is undone.
_AT_STAKE = f"{_ADDED} UNION {_GIVEN_AWAY}"
_FORMER = """coalesce((SELECT old FROM changes WHERE embryo = e.id AND +act = :act
    AND in_table = 'embryos' AND field = '{0}'), e.{0})"""
_WITH_THE_FREED_IDS = f"""
    SELECT other.id, other.added_by FROM embryos e JOIN embryos other
    ON other.cycle = {_FORMER.format("cycle")} AND other.name_key = {_FORMER.format("name_key")}
    WHERE other.gone IS NULL AND other.id != e.id AND e.id IN (SELECT embryo FROM changes
        WHERE act = :act AND in_table = 'embryos' AND field IN ('gone', 'cycle', 'name_key'))"""

CHANGED_THE_SAME_VALUE = [
    """SELECT later.act FROM changes mine JOIN changes later USING (embryo, in_table, row)
    WHERE mine.act = :act AND (later.field = mine.field OR in_table = 'time_lapses'
        OR mine.field IN ('fate', 'transfer') AND later.field IN ('fate', 'transfer'))""",
    """SELECT later.act FROM changes mine JOIN changes later USING (cycle, field)
    WHERE mine.act = :act""",
    """SELECT later.act FROM changes mine JOIN changes later USING (patient, field)
    WHERE mine.act = :act""",
    """SELECT later.act FROM changes mine, acts, changes later
    WHERE mine.act = :act AND mine.in_table = 'datasets'
    AND kind = 'rename' AND later.act = acts.id AND later.old = mine.new""",
]
CHANGED_THE_SAME_TRANSFER = [
    """SELECT later.act FROM changes mine JOIN changes later USING (transfer)
    WHERE mine.act = :act""",
    """SELECT later.act FROM changes mine JOIN changes later ON later.transfer = mine.new
    WHERE mine.act = :act AND mine.field = 'transfer'""",
    "SELECT act FROM transfers t JOIN changes ON transfer = t.id WHERE added_by = :act",
]
REMOVED_OR_MERGED_THE_EMBRYO = [
    """SELECT later.act FROM changes mine JOIN changes later USING (embryo)
    WHERE mine.act = :act AND later.field = 'gone'""",
]
WORKED_ON_AN_EMBRYO_AT_STAKE = [
    f"SELECT act FROM changes WHERE embryo IN ({_AT_STAKE})",
    f"SELECT act FROM changes JOIN embryos e USING (transfer) WHERE e.id IN ({_AT_STAKE})",
    *(f"SELECT added_by FROM {table} WHERE embryo IN ({_AT_STAKE})" for table in FILE_TABLES),
    f"SELECT added_by FROM dataset_embryos WHERE embryo IN ({_ADDED})",
    f"SELECT added_by FROM embryos WHERE became IN ({_ADDED})",
    f"""SELECT act FROM embryos e JOIN changes ON embryo = e.id
    WHERE e.became IN ({_ADDED}) AND field = 'became'""",
]
CHANGED_ITS_FILES = [
    *(
        f"""SELECT act FROM {table} f JOIN changes USING (embryo) WHERE added_by = :act
        AND (field = 'gone' OR in_table = '{table}' AND row = f.{tables.TABLES[table].key})"""
        for table in FILE_TABLES
    ),
    """SELECT added_by FROM pictures WHERE from_time_lapse AND embryo IN (
        SELECT embryo FROM time_lapses WHERE added_by = :act
        UNION SELECT embryo FROM changes WHERE act = :act AND field = 'frames')""",
]
TOOK_THE_IDS_THAT_IT_FREED = [
    f"SELECT added_by FROM ({_WITH_THE_FREED_IDS})",
    f"""SELECT act FROM changes WHERE embryo IN (SELECT id FROM ({_WITH_THE_FREED_IDS}))
    AND field IN ('cycle', 'name_key')""",
]
# Nothing says any more which of the two the new embryo was meant for.
ADDED_UNDER_IDS_THAT_IT_JOINED = [
    """SELECT e.added_by FROM cycles c JOIN embryos e ON e.cycle = c.id WHERE c.added_by = :act
    AND (SELECT kind FROM acts WHERE id = :act) = 'move'""",
    """SELECT e.added_by FROM changes mine JOIN cycles c ON c.patient = mine.new
    JOIN embryos e ON e.cycle = c.id WHERE mine.act = :act AND mine.field = 'merged_into'""",
]
CHANGED_WHAT_WOULD_BE_LEFT_EMPTY = [
    """SELECT act FROM cycles c JOIN changes ON cycle = c.id WHERE added_by = :act
    AND NOT EXISTS (SELECT 1 FROM embryos WHERE cycle = c.id AND added_by IS NOT :act)""",
    """SELECT act FROM patients p JOIN changes ON patient = p.id WHERE added_by = :act
    AND NOT EXISTS (SELECT 1 FROM cycles c JOIN embryos e ON cycle = c.id
        WHERE c.patient = p.id AND e.added_by IS NOT :act)""",
]
QUERIES = [
    *CHANGED_THE_SAME_VALUE,
    *CHANGED_THE_SAME_TRANSFER,
    *REMOVED_OR_MERGED_THE_EMBRYO,
    *WORKED_ON_AN_EMBRYO_AT_STAKE,
    *CHANGED_ITS_FILES,
    *TOOK_THE_IDS_THAT_IT_FREED,
    *ADDED_UNDER_IDS_THAT_IT_JOINED,
    *CHANGED_WHAT_WOULD_BE_LEFT_EMPTY,
]


def latest(workspace: Workspace, act: int) -> int | None:
    """The one to undo first, if there is any."""
    found = (
        workspace.db.execute(
            f"WITH dependent (act) AS ({query}) SELECT MAX(act) FROM dependent"
            " WHERE act IN (SELECT id FROM standing_acts WHERE id > :act)",
            {"act": act},
        ).fetchone()[0]
        for query in QUERIES
    )
    return max(filter(None, found), default=None)
