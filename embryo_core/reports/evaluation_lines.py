"""What `embryo evaluate` prints: a few of `evaluation_values`, one a line."""

from collections.abc import Iterator

from embryo_core.common.text import counted
from embryo_core.evaluation.auc import CHANCE
from embryo_core.reports.evaluation_values import Values
from embryo_core.reports.model_tables import headline_of
from embryo_core.reports.tested import LOWER_IS_BETTER

PRINTED_THRESHOLDS = (0.1, 0.2, 0.3, 0.4, 0.5)


def evaluation_lines(values: Values) -> Iterator[str]:
    yield from headline_of(values)
    if values.get("net_benefit") is None:
        return
    yield f"sibling_order: {_siblings(values['sibling_order'])}"
    for name in ("calibration_slope", "calibration_intercept"):
        fitted = values[name]
        yield f"{name}: {_with_interval(fitted, 'value') if fitted else 'cannot be fitted'}"
    for row in values["net_benefit"]:
        if row["threshold"] in PRINTED_THRESHOLDS:
            yield (
                f"net_benefit at {row['threshold']:.0%}: {row['by_the_score']:.3f}, against"
                f" {row['every_embryo']:.3f} for using every embryo"
            )
    for row in values["subgroups"]:
        auc = "too few for an AUC" if row["roc_auc"] is None else f"AUC {_with_interval(row)}"
        yield f'subgroup "{row["group"]}": {auc}, n = {row["n"]}'
    for row in values.get("against", ()):
        yield from _against(row)


def _against(row: Values) -> Iterator[str]:
    name = f'against "{row["column"]}"'
    yield (
        f"{name}: AUC {_with_interval(row)}, and the model's {row['model_roc_auc']:.2f} on the same"
        f" {counted(row['n'], 'embryo')}; paired p = {row['p']:.2g}"
    )
    if row["sibling_order"]:
        yield (
            f"{name} among siblings: {_siblings(row['sibling_order'])}, and the model's"
            f" {row['model_sibling_order']['right_first']:.2f}"
        )
    if row["high"] < CHANCE and not row["column"].endswith(LOWER_IS_BETTER):
        yield f'{name}: it runs backwards. Try --against "{row["column"]}{LOWER_IS_BETTER}"'


def _siblings(order: Values | None) -> str:
    if order is None:
        return "cannot be told, since no patient has embryos of both outcomes"
    return f"{_with_interval(order, 'right_first')} in {counted(order['patients'], 'patient')}"


def _with_interval(row: Values, name: str = "roc_auc") -> str:
    return f"{row[name]:.2f} ({row['low']:.2f} to {row['high']:.2f})"
