"""Frames that came a few at a time, and so were stored as stills, go to their time-lapse."""

from collections import defaultdict
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

from embryo_core.common.errors import UserError
from embryo_core.intake.matching.series import FEWEST_FRAMES
from embryo_core.intake.media.frame_names import FrameName, as_time_lapse, short_name, stray_name
from embryo_core.intake.media.later_exports import joined
from embryo_core.records import corrections, ids
from embryo_core.records.embryo import Picture
from embryo_core.records.frames import Original
from embryo_core.records.record import Cycle, StoredEmbryo


class _Stray(NamedTuple):
    entry: StoredEmbryo
    still: Picture
    name: FrameName


def gather_strays(cycle: Cycle) -> None:
    """Where they do not fit, they stay stills."""
    by_series: dict[str | StoredEmbryo, list[_Stray]] = defaultdict(list)
    for entry in cycle.embryos:
        for still in entry.pictures:
            name = stray_name(still)
            if name and still.outline is None:
                is_own = _is_named_after(entry, still)
                by_series[name.series if is_own else entry].append(_Stray(entry, still, name))
    for strays in by_series.values():
        with suppress(UserError):
            _gather(strays, cycle)


def _is_named_after(entry: StoredEmbryo, still: Picture) -> bool:
    """Whether the embryo is there only because the file was taken for one."""
    is_namesake = ids.file_key(entry.embryo_id) == ids.file_key(still.file.name)
    return is_namesake and not (entry.findings or entry.state or entry.time_lapse)


def _gather(strays: list[_Stray], cycle: Cycle) -> None:
    first = strays[0]
    series = first.name.series
    files = {Original(s.still.file, digest=s.still.digest): s.name for s in strays}
    part = as_time_lapse(series or first.entry.embryo_id, files)
    owner = first.entry
    if _is_named_after(first.entry, first.still):
        owners = [
            entry
            for entry in cycle.embryos
            if entry.time_lapse and short_name(entry.time_lapse.name) == short_name(series)
        ]
        owner = owners[0] if len(owners) == 1 else owner

    if owner.time_lapse:
        if owner.time_lapse.is_all_video:
            return
        owner.take_time_lapse(*joined(owner.time_lapse, part))
    elif len(part.frames) >= FEWEST_FRAMES:
        embryo_id = PurePosixPath(series).name
        if _is_named_after(owner, first.still) and embryo_id and not cycle.embryo_called(embryo_id):
            corrections.relocate(owner, cycle, embryo_id)
        owner.time_lapse = part
    else:
        return
    for entry, still, _ in strays:
        entry.pictures.remove(still)
        if still.id:
            entry.removed_pictures.append(still)
        if entry is not owner and not entry.pictures:
            corrections.merge_embryos(entry, owner)
