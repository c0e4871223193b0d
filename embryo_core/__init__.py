"""Rank IVF embryos from their pictures.

import embryo_core

table = embryo_core.score("pictures/", sheet="cohort.csv")
print(table[["embryo_id", "rank", "score"]])
"""

import os

from embryo_core.api import evaluate, import_batch, moments, score, train
from embryo_core.common.errors import UserError

__all__ = ["UserError", "evaluate", "import_batch", "moments", "score", "train"]

# Without this, ONNX Runtime writes a device id and reports to its maker. It reads the variable as
# it is imported. Every process of ours starts here, and nothing above imports it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
