"""Which of an embryo's chances of live birth may be shown."""

from embryo_core.scoring.chance import Chance, chances
from embryo_core.scoring.results import Result, Score


def best_chance(result: Result) -> Chance | None:
    """From the best-informed model that gives one, for where its caveats are said beside it.

    An embryo with no score has none.
    """
    return next(iter(chances(result)), None) if result.score else None


def proven_chances(result: Result) -> list[Score]:
    """Those that need no caveat: not withheld, and from a model that is known to beat chance."""
    given = [chance.score for chance in chances(result) if not chance.withheld]
    return [score for score in given if not score.model.head.may_be_chance]
