"""The Python API. Each function loads only what it needs, so importing the package is instant.

It acts as the owner: whoever can read the workspace's folder has all of it.
"""

import warnings
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from embryo_core.records.roles import OWNER

if TYPE_CHECKING:
    import pandas as pd

Paths = str | Path | Iterable[str | Path]


def score(
    paths: Paths,
    sheet: str | Path | None = None,
    species: str | None = None,
    model: str | None = None,
    columns: Mapping[str, str] | None = None,
    answers: Mapping[str, str] | None = None,
    *,
    values: Mapping[str, str] | None = None,
    names: str | None = None,
    profile: str | Path | None = None,
) -> "pd.DataFrame":
    """Rank pictures, videos, folders and ZIPs without storing them. One row an embryo.

    Files and cells that could not be used are reported as warnings. A question raises UserError.
    """
    import pandas as pd

    from embryo_core.intake.batches import unused_columns_lines
    from embryo_core.reports.tables import ranking_row
    from embryo_core.services import ranking, registry
    from embryo_core.services.batches import BatchFiles, Teaching
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.if_present()
    models = registry.active_models(workspace, instead=model)
    teaching = Teaching(
        columns or {}, values or {}, [names] if names else [], profile, answers or {}
    )
    files = BatchFiles(_listed(paths), sheet, species, teaching)
    results, problems, unused = ranking.rank_files(workspace, OWNER, models, files)
    _warn([*registry.passed_over(workspace), *problems, *unused_columns_lines(unused)])
    table = pd.DataFrame(map(ranking_row, results))
    return table.astype(
        {"rank": "Int64", "rank_best": "Int64", "rank_worst": "Int64", "score": float}
    )


def moments(paths: Paths, times: str | Path | None = None) -> "pd.DataFrame":
    """Find the events in each time-lapse. `times` is a table of frame and hours."""
    import pandas as pd

    from embryo_core.intake.media.clocks import Clock
    from embryo_core.reports.tables import event_rows
    from embryo_core.services import registry, time_lapses
    from embryo_core.storage.workspace import Workspace

    workspace = Workspace.if_present()
    models = registry.active_models(workspace)
    _warn(registry.passed_over(workspace))
    clock = Clock.of(times)
    batch = time_lapses.events_in_files(models, _listed(paths), clock)
    _warn(batch.problems)
    table = pd.DataFrame(row for embryo in batch.embryos for row in event_rows(embryo))
    return table.astype({"frame": "Int64"})


def import_batch(
    paths: Paths,
    dataset: str,
    sheet: str | Path | None = None,
    species: str | None = None,
    columns: Mapping[str, str] | None = None,
    answers: Mapping[str, str] | None = None,
    *,
    values: Mapping[str, str] | None = None,
    names: str | None = None,
    profile: str | Path | None = None,
) -> int:
    """Store embryos in the workspace, and return how many were new.

    A question raises UserError. Its message shows `ID=CHOICE`, which go into `answers`.
    """
    from embryo_core.intake.batches import unused_columns_lines
    from embryo_core.records.questions import listed
    from embryo_core.services import importing, registry
    from embryo_core.services.batches import BatchFiles, Teaching, read_files
    from embryo_core.storage.workspace import Workspace

    with Workspace.at_home() as workspace:
        teaching = Teaching(
            columns or {}, values or {}, [names] if names else [], profile, answers or {}
        )
        files = BatchFiles(_listed(paths), sheet, species, teaching)
        batch = read_files(workspace, files, to_import=True)
        models = registry.active_models(workspace)
        imported = importing.import_batch(workspace, OWNER, models, batch, dataset, answers=answers)
    _warn(
        [
            *imported.problems,
            *listed(imported.kept_back),
            *unused_columns_lines(batch.unused_columns),
        ]
    )
    return imported.added


def train(recipe: str, dataset: str, name: str, **settings: Any) -> dict[str, Any]:
    """Train a model, inactive, and return its out-of-fold figures.

    `recipe` may be a goal. `settings` are as the command's options.
    """
    from embryo_core.services import training
    from embryo_core.storage.workspace import Workspace
    from embryo_core.training.progress import TrainingProgress

    with Workspace.at_home() as workspace:
        chosen = training.settings_for(
            workspace, OWNER, dataset, recipe, {"name": name, **settings}
        )
        training.train(workspace, OWNER, dataset, chosen, TrainingProgress())
    return evaluate(name)


def evaluate(
    model: str,
    dataset: str | None = None,
    *,
    against: str | Iterable[str] = (),
    only: str | Iterable[str] = (),
) -> dict[str, Any]:
    """A model's figures out of fold or, with `dataset`, on the patients there that it has not seen.

    `against` names columns of scores to test it against, and `only` subgroups, such as "day 5".
    """
    from embryo_core.reports.evaluation_values import evaluation_values
    from embryo_core.services import registry
    from embryo_core.services.judging import judging
    from embryo_core.storage.workspace import Workspace

    with Workspace.at_home() as workspace:
        bundle = registry.find(workspace, model)
        with judging(workspace, OWNER, bundle, dataset) as judged:
            return evaluation_values(judged, _names(against), _names(only))


def _names(names: str | Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _listed(paths: Paths) -> list[str | Path]:
    return [paths] if isinstance(paths, str | Path) else list(paths)


def _warn(problems: list[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
