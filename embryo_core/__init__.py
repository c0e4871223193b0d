"""Rank IVF embryos from their pictures.

import embryo_core

table = embryo_core.score("pictures/", sheet="cohort.csv")
print(table[["embryo_id", "rank", "score"]])
"""

from embryo_core.api import evaluate, import_batch, moments, score, train
from embryo_core.common.errors import UserError

__all__ = ["UserError", "evaluate", "import_batch", "moments", "score", "train"]
