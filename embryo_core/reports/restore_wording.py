"""What a restore did, and what it could not know."""

from collections.abc import Iterator
from pathlib import Path

from embryo_core.common.text import counted
from embryo_core.services.restoring import Restored


def about_restoring(restored: Restored, home: Path) -> Iterator[str]:
    yield from restored.faults
    when = f", as it was on {restored.made:%d %b %Y at %H:%M}" if restored.made else ""
    yield f"Restored {home}{when}."
    if restored.erased_again:
        erased = counted(restored.erased_again, "patient")
        yield f"Erased again: {erased}, erased after the backup was made."
    if restored.removed_again:
        yield f"Removed again: {', '.join(restored.removed_again)}."
    if not restored.knew_removals:
        yield (
            "Nothing here lists who was erased or removed after the backup was made. Any such"
            " patient or user is back, and so are the passwords of that time."
        )
    if restored.aside:
        yield (
            f"The workspace before is now {restored.aside}. Restore that to go back, or delete it"
            " once all is well."
        )
