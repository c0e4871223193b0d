"""Whether an incoming embryo is one that is already stored."""

from collections.abc import Iterable

from embryo_core.common.errors import UserError
from embryo_core.records.embryo import Embryo, Key
from embryo_core.storage import rows
from embryo_core.storage.workspace import Workspace

WITHIN = "EXISTS (SELECT 1 FROM dataset_embryos WHERE dataset = ? AND embryo = e.id)"


def recognise(
    workspace: Workspace, new: Embryo, dataset: str, taken: set[int | None]
) -> Embryo | None:
    """The stored embryo, if there is exactly one. `taken` are those that this batch has matched."""
    for found in _candidates(workspace, new, dataset):
        found = [old for old in found if old.id not in taken and _compatible(new.key, old.key)]
        found = [old for old in found if old.key.folded == new.key.folded] or found
        if len(found) > 1:
            listed = "; ".join(f"{old.key} (cohort {old.cohort})" for old in found[:5])
            raise UserError(
                f"{new.key} could be any of the stored {listed}. Give its patient and cycle."
            )
        if found:
            return found[0]
    return None


def _candidates(workspace: Workspace, new: Embryo, dataset: str) -> Iterable[list[Embryo]]:
    """From the surest evidence to the weakest."""
    patient, cycle, name = new.key.folded
    if patient and cycle:
        where = "c.cycle_key = ? AND p.patient_key = ? AND e.embryo_key = ?"
        yield rows.load(workspace, where, cycle, patient, name)
    if cycle:
        where = "c.cycle_key = ? AND e.embryo_key = ?" + " AND c.patient IS NULL" * bool(patient)
        namesakes = rows.load(workspace, where, cycle, name)
        if (
            not patient
            and (clashing := [old for old in namesakes if _clash(new, old)])
            and clashing == namesakes
        ):
            raise UserError(
                f"The stored {clashing[0].key} has another picture of that moment, so "
                f"{new.key} may be another embryo. Give its patient, or the picture's day."
            )
        yield [old for old in namesakes if not _clash(new, old)]
    if new.pictures:
        picture = new.pictures[0]
        file = rows.name_key(picture.file.name)
        where = (
            "e.id IN (SELECT embryo FROM pictures JOIN embryos o ON o.id = embryo "
            "WHERE digest = ? AND (name_key = ? OR o.embryo_key = ?))"
        )
        found = rows.load(workspace, where, picture.digest, file, name)
        # Inside a named cycle, another embryo id is another embryo, even with the same picture.
        yield [
            old
            for old in found
            if old.key.folded.embryo_id == name or not (cycle and old.key.cycle_id)
        ]
    if patient and not cycle:
        namesakes = rows.load(workspace, "p.patient_key = ? AND e.embryo_key = ?", patient, name)
        yield [old for old in namesakes if not _clash(new, old)]
    # With no patient or cycle in common, a name alone must not bring two sets of pictures together.
    unplaced = " AND c.cycle_key = ''" * bool(cycle) + " AND c.patient IS NULL" * bool(
        patient and not cycle
    )
    namesakes = rows.load(workspace, f"e.embryo_key = ? AND {WITHIN}{unplaced}", name, dataset)
    yield [
        old for old in namesakes if not (_files(new) and _files(old)) or _files(new) & _files(old)
    ]
    for image in new.wanted[:1]:
        where = f"e.id IN (SELECT embryo FROM pictures WHERE name_key = ?) AND {WITHIN}"
        found = rows.load(workspace, where, rows.name_key(image), dataset)
        path = "/" + image.replace("\\", "/").casefold()
        yield [
            old
            for old in found
            if any(f"/{p.file.name.casefold()}".endswith(path) for p in old.pictures)
        ] or found


def _compatible(new: Key, old: Key) -> bool:
    return all(
        a == b or not (a and b) for a, b in zip(new.folded.cohort, old.folded.cohort, strict=True)
    )


def _files(embryo: Embryo) -> set[str]:
    digests = {picture.digest for picture in embryo.pictures}
    if recording := embryo.time_lapse:
        digests |= {recording.video_digest, *(frame.digest for frame in recording.frames)}
    return digests - {""}


def _clash(new: Embryo, old: Embryo) -> bool:
    """Both show the same moment, and have no file in common."""
    moments = ({(p.moment, p.day) for p in embryo.pictures} for embryo in (new, old))
    same_moment = set.intersection(*moments) or (new.time_lapse and old.time_lapse)
    return bool(same_moment) and not _files(new) & _files(old)
