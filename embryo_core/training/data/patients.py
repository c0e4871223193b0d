"""Which embryos count as one patient's, so that no split parts them."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.outcomes import transfer_number
from embryo_core.records.time_lapse import PAPER_OFFSETS


class _Transfer(NamedTuple):
    """So that its number is not taken for an embryo's."""

    number: int


def patient_of(embryo: Embryo) -> Hashable:
    """Whose the embryo is: its patient's, else its cycle's, else nobody's but its own."""
    key = embryo.key.folded
    if key.patient_id:
        return Key(patient_id=key.patient_id)
    if key.cycle_id:
        return Key(cycle_id=key.cycle_id)
    return embryo.id or embryo


def patient_numbers(embryos: Sequence[Embryo]) -> Array:
    """[embryos]: number the patients from 0, joining those who share a picture or a transfer."""
    # Imported here, since a page that only previews a selection should not wait for SciPy.
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    first_with: dict[Hashable, int] = {}
    links = set()
    for index, embryo in enumerate(embryos):
        transfers = [transfer_number(embryo.transfer)] if embryo.transfer else []
        for shared in (patient_of(embryo), *_pictures_of(embryo), *map(_Transfer, transfers)):
            links.add((index, first_with.setdefault(shared, index)))
    ends = np.array(list(links), int).reshape(-1, 2).T
    graph = coo_array((np.ones(len(links)), ends), shape=(len(embryos), len(embryos)))
    _, numbers = connected_components(graph, directed=False)
    return np.asarray(numbers)


def patients_with_further(judged: Sequence[Embryo], further: Sequence[Embryo]) -> dict[Embryo, int]:
    """The judged are numbered as they would be alone. A further one takes its patient's number.

    One that would join two of those patients, as a shared blank picture does, gets none.
    """
    numbers = dict(zip(judged, patient_numbers(judged).tolist(), strict=True))
    if not further:
        return numbers
    everyone = [*judged, *further]
    groups = dict(zip(everyone, patient_numbers(everyone).tolist(), strict=True))
    patients_in_group = defaultdict(set)
    for embryo in judged:
        patients_in_group[groups[embryo]].add(numbers[embryo])
    for embryo in further:
        patients = patients_in_group[groups[embryo]] or {len(judged) + groups[embryo]}
        if len(patients) == 1:
            (numbers[embryo],) = patients
    return numbers


def _pictures_of(embryo: Embryo) -> Iterator[Hashable]:
    """Its stills, its recording as a whole, and the frames at its moments.

    Other frames join nobody, since an incubator may write the same blank one for every well.
    """
    yield from (picture.digest for picture in embryo.pictures if picture.digest)
    recording = embryo.time_lapse
    if recording is None or not recording.digests:
        return
    yield frozenset(recording.digests)
    at_moments = set(embryo.moment_frames(PAPER_OFFSETS).values())
    for frame in recording.frames:
        if frame.number in at_moments and frame.middle.original.digest:
            yield frame.middle.original.digest


def transfer_day(embryo: Embryo) -> int:
    """As an ordinal, or 0 if it has none."""
    transfer = embryo.transfer
    return date.fromisoformat(transfer.date).toordinal() if transfer and transfer.date else 0
