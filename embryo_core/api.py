"""The Python API. Each function loads only what it needs, so importing the package is instant."""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Paths = str | Path | Iterable[str | Path]


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _warn(problems: list[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)


def score(
    paths: Paths,
    sheet: str | Path | None = None,
    species: str | None = None,
    model: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> "pd.DataFrame":
    """Rank pictures, videos, folders and ZIPs without storing them. One row an embryo.

    Files and cells that could not be used are reported as warnings.
    """
    import pandas as pd

    from embryo_core.reports.tables import row_of
    from embryo_core.services.batch_work import score_paths

    results, problems = score_paths(_listed(paths), sheet, species, model, columns)
    _warn(problems)
    table = pd.DataFrame(map(row_of, results))
    return table.astype(
        {"rank": "Int64", "rank_best": "Int64", "rank_worst": "Int64", "score": float}
    )


def moments(paths: Paths, times: str | Path | None = None) -> "pd.DataFrame":
    """Find the six events in each time-lapse. `times` is a table of frame and hours."""
    import pandas as pd

    from embryo_core.intake.media.time_lapses import Clock
    from embryo_core.reports.tables import event_rows
    from embryo_core.services.batch_work import events_in_paths

    embryos, problems = events_in_paths(_listed(paths), Clock(Path(times) if times else None))
    _warn(problems)
    return pd.DataFrame(row for embryo in embryos for row in event_rows(embryo)).astype(
        {"frame": "Int64"}
    )


def import_batch(
    paths: Paths,
    dataset: str,
    sheet: str | Path | None = None,
    species: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> int:
    """Store embryos in the workspace, and return how many were new."""
    from embryo_core.services.batch_work import import_paths

    imported = import_paths(_listed(paths), dataset, sheet, species, columns)
    _warn(imported.problems)
    return imported.added


def train(recipe: str, dataset: str, name: str, **settings: Any) -> dict[str, Any]:
    """Train a model, inactive, and return its out-of-fold figures.

    `settings` are as the command's options.
    """
    from embryo_core.services import research
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress
    from embryo_core.training.settings import Settings

    research.train(Workspace(), dataset, Settings(recipe, name, **settings), TrainingProgress())
    return evaluate(name)


def evaluate(model: str, dataset: str | None = None) -> dict[str, Any]:
    """A model's figures out of fold or, with `dataset`, on the patients there that it has not
    seen."""
    from embryo_core.services import evaluations, registry
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace()
    bundle = registry.find(workspace, model)
    return (
        evaluations.evaluate(workspace, bundle, dataset)
        if dataset
        else registry.summary(workspace, bundle)
    )
