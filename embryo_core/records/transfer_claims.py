"""Whether a row tells of its own embryo's transfer, or only repeats its cycle's."""

from collections import defaultdict
from collections.abc import Mapping

from embryo_core.records.columns import NO, YES, Facts
from embryo_core.records.record import Cycle, StoredEmbryo
from embryo_core.records.transfer import TRANSFER_COLUMNS, Transfer
from embryo_core.records.words import Fate


class SiblingsTransfers:
    """Finds the transfer of a cycle that a row repeats."""

    def __init__(self) -> None:
        self._holders: dict[Cycle, dict[object, list[Transfer]]] = {}

    def holding(self, said: Facts, cycle: Cycle) -> Transfer | None:
        """One of which all this is recorded."""
        if cycle.is_anonymous or not said:
            return None
        if cycle not in self._holders:
            self._holders[cycle] = defaultdict(list)
            for transfer in filter(None, (embryo.transfer for embryo in cycle.embryos)):
                for fact in transfer.facts.items():
                    self._holders[cycle][fact].append(transfer)
        fewest = min((self._holders[cycle][fact] for fact in said.items()), key=len)
        return next((each for each in fewest if said.items() <= each.facts.items()), None)


def told_as_transferred(rows: Mapping[StoredEmbryo, Facts]) -> list[StoredEmbryo]:
    """Where a cycle's rows do say "transferred", a blank beside a 0 or a "no" does not."""
    with_word = {each.cycle for each, row in rows.items() if row.get("fate") == Fate.TRANSFERRED}
    transfers = SiblingsTransfers()
    told = []
    for embryo, row in rows.items():
        if "fate" in row or embryo.transfer:
            is_told = _tells_of_transfer(row, embryo.state)
        elif embryo.state is Fate.FROZEN:
            is_own = identity(row) and not transfers.holding(identity(row), embryo.cycle)
            is_told = bool(is_own) and says_much(row)
        elif embryo.cycle in with_word and not embryo.cycle.is_anonymous:
            is_told = _tells_of_transfer(row, embryo.state) and not _is_filler(row)
        else:
            is_told = _tells_of_transfer(row, embryo.state)
        if is_told:
            told.append(embryo)
    return told


def rows_for_cycle(row: Facts, rows: Mapping[StoredEmbryo, Facts]) -> dict[StoredEmbryo, Facts]:
    """Whom a row about a whole cycle or patient tells of: the embryos of its one fitting transfer.

    `rows` has all their embryos, each with what its own row says. Nobody fits if it is unclear.
    """
    known = {embryo: embryo.facts | own for embryo, own in rows.items()}
    fitting = {
        embryo: facts
        for embryo, facts in known.items()
        if _tells_of_transfer(facts, None) or (len(known) == 1 and "fate" not in facts)
        if all(facts.get(name, row[name]) == row[name] for name in identity(row))
    }
    said = {name: row[name] for name in TRANSFER_COLUMNS if name in row}
    if len({tuple(identity(facts).items()) for facts in fitting.values()}) != 1:
        return {}
    # Embryos that were marked as transferred at different times were not transferred together.
    transfers = {embryo.transfer for embryo in fitting}
    arrivals = {transfer.arrival if transfer else None for transfer in transfers}
    has_outcome = any(transfer and transfer.outcome.facts for transfer in transfers)
    if len(transfers) > 1 and (has_outcome or len(arrivals) > 1):
        return {}
    if len(fitting) > 1:
        said = {"embryos_transferred": len(fitting)} | said
    return dict.fromkeys(fitting, said)


def _tells_of_transfer(row: Facts, state: Fate | None) -> bool:
    """Whether the row says that its embryo, which is in this state, has been transferred."""
    fate = row.get("fate", state)
    if row.get("fate") == Fate.TRANSFERRED:
        return True
    if fate == Fate.DISCARDED or row.get("embryos_transferred") == 0:
        return False
    if fate == Fate.FROZEN:
        # Some labs leave "frozen" standing once the embryo has been warmed and transferred.
        return row.get("transfer_type") == "frozen" and "transfer_date" in row
    return says_much(without_fate(row)) or (fate == Fate.TRANSFERRED and "fate" not in row)


def says_much(said: Facts) -> bool:
    """Whether the facts could only be true of a transfer."""
    if said.get("embryos_transferred") == 0:
        return is_birth(said)
    nothing = {("pregnancy_loss", NO), ("lost_to_follow_up", NO)}
    return any(name != "transfer_type" for name, _ in said.items() - nothing)


def is_birth(said: Facts) -> bool:
    return bool(said.get("babies_born")) or said.get("live_birth") == YES


def _is_filler(row: Facts) -> bool:
    return all(value in (0, NO) for value in row.values())


def without_fate(row: Facts) -> Facts:
    return {name: row[name] for name in TRANSFER_COLUMNS if name in row}


def identity(row: Facts) -> Facts:
    return {name: row[name] for name in ("transfer_id", "transfer_date") if name in row}
