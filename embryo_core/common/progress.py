"""How long work tells whoever is waiting for it."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Told the task, how much of it is done and how much there is. It may raise, to cancel the work."""

READING = "Reading pictures"


class SetUpTask(str):
    """A task that is done once only, and takes long enough to be announced at once."""


def unwatched(task: str, done: int, total: int) -> None:
    """The progress of work that nobody watches."""


def part_of(progress: Progress, before: int, size: int, total: int) -> Progress:
    """Report the reading of `size` embryos' pictures as part of the reading of `total` embryos'."""

    def report(task: str, done: int, out_of: int) -> None:
        if task == READING:
            progress(task, before + done * size // out_of, total)
        else:
            progress(task, done, out_of)

    return report
