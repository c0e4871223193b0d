"""What is set beside a model's predictions: ages, grades, subgroups and other tools' scores."""

from collections.abc import Mapping

import pandas as pd

from embryo_core.models.targets import OF_A_TRANSFER
from embryo_core.records.columns import COLUMNS, Facts, number
from embryo_core.records.grades import mean_grade
from embryo_core.records.more_factors import LEAST_SHARE_OF_NUMBERS

TRANSFERRED = "embryos_transferred"
SUBGROUPS = ("day", "pgt", "egg_source", "transfer_type", TRANSFERRED)
COLUMN_MARK = "Column: "
"""Before the name of a lab's own, so that it cannot be taken for one of ours."""
FEWEST_DISTINCT = 3


def covariates(facts: Mapping[int, Facts], target: str) -> pd.DataFrame:
    """One row an embryo, by its row number.

    A lab's own numbers might be ids, so only their order is kept, from 0 to 1.
    """
    table = pd.DataFrame(
        [
            {"age": number(own, "age"), "grade": mean_grade(own)}
            | {name: str(own[name]) for name in SUBGROUPS if name in own}
            for own in facts.values()
        ],
        index=list(facts),
        columns=["age", "grade", *SUBGROUPS],
    ).astype({"age": float, "grade": float})
    if target not in OF_A_TRANSFER:
        table[TRANSFERRED] = None
    names = {name for own in facts.values() for name in own if name not in COLUMNS}
    for name in sorted(each for each in names if each.casefold() != target.casefold()):
        written = pd.Series({id_: str(own[name]) for id_, own in facts.items() if name in own})
        numbers = pd.to_numeric(written.str.replace(",", ".").str.rstrip("% "), errors="coerce")
        if (
            numbers.notna().mean() >= LEAST_SHARE_OF_NUMBERS
            and numbers.nunique() >= FEWEST_DISTINCT
        ):
            table[COLUMN_MARK + name] = numbers.rank(pct=True)
    return table
