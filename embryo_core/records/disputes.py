"""What stands when two columns or two rows give one fact differently."""

from collections.abc import Sequence

from embryo_core.records import unread
from embryo_core.records.columns import Facts, Value
from embryo_core.records.words import Fate


def settle(name: str, values: Sequence[Value], facts: Facts) -> bool:
    """Put what stands into the facts. Returns False if that is only the text of each version."""
    if name in unread.KEPT_NAMES:
        facts[name] = unread.joined(values)
        return True
    # An embryo that was frozen may since have been transferred or discarded.
    later = [value for value in values if value != Fate.FROZEN]
    if name == "fate" and len(later) == 1:
        facts[name] = later[0]
        return True
    facts.pop(name, None)
    if name in unread.UNREAD:
        unread.keep(facts, unread.UNREAD[name], " or ".join(map(str, values)))
    return False
