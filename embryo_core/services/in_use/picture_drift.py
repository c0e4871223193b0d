"""Compare each month's pictures with those that the model learned from, or the lab's first."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.evaluation import drift
from embryo_core.evaluation.drift import Shift, Verdict
from embryo_core.models.active import ActiveModels
from embryo_core.records.words import Slot
from embryo_core.services import registry
from embryo_core.services.in_use import samples
from embryo_core.services.in_use.samples import PictureKind, Sample
from embryo_core.storage import in_use
from embryo_core.storage.workspace import Workspace

MOST_A_MONTH = 90
MOST_TRAINING_PICTURES = 200
# The lab's first months serve until they hold so many, if that leaves a month to judge.
EARLIER_PATIENTS = 60


class PictureMonth(NamedTuple):
    month: str
    pictures: int
    patients: int
    unusable: int
    is_reference: bool
    shift: Shift | None

    @property
    def is_mostly_unusable(self) -> bool:
        return self.unusable > self.pictures

    @property
    def verdict(self) -> Verdict:
        verdict = self.shift.verdict if self.shift else Verdict.CANNOT_TELL
        # The few that got through cannot vouch for those that were refused.
        if verdict is Verdict.NO_DRIFT and self.is_mostly_unusable:
            return Verdict.CANNOT_TELL
        return verdict


@dataclass
class Series:
    """The months of one kind of picture."""

    kind: PictureKind
    model: str
    """Whose training pictures are the reference. Empty if the lab's earlier ones are."""
    reference_pictures: int
    reference_patients: int
    months: list[PictureMonth] = field(default_factory=list)


class _Comparison(NamedTuple):
    kind: PictureKind
    model: str
    reference: Sample
    reference_months: list[str]
    months: dict[str, Sample]


def judge(workspace: Workspace, progress: Progress = unwatched) -> list[Series]:
    """It embeds what is not cached. The kind with the most pictures comes first."""
    models = registry.active_models(workspace)
    comparisons = [
        _comparison(workspace, models, kind, months, progress)
        for kind, months in _by_kind_and_month(workspace, models, progress).items()
    ]
    tests = sum(
        drift.is_enough(each.reference.pictures, sample.pictures)
        for each in comparisons
        for month, sample in each.months.items()
        if month not in each.reference_months
    )
    found = [_series(comparison, tests) for comparison in comparisons]
    return sorted(found, key=lambda series: -sum(month.pictures for month in series.months))


def _by_kind_and_month(
    workspace: Workspace, models: ActiveModels, progress: Progress
) -> dict[PictureKind, dict[str, Sample]]:
    by_month = defaultdict(list)
    for pictured in in_use.pictured(workspace):
        by_month[pictured.month].append(pictured)
    sampled = {month: samples.some_of(by_month[month], MOST_A_MONTH) for month in sorted(by_month)}
    total, done = sum(map(len, sampled.values())), 0
    found: dict[PictureKind, dict[str, Sample]] = defaultdict(dict)
    for month, some in sampled.items():
        of_month = part_of(progress, done, len(some), total)
        for kind, sample in samples.embedded(workspace, models, some, of_month).items():
            found[kind][month] = sample
        done += len(some)
    return found


def _comparison(
    workspace: Workspace,
    models: ActiveModels,
    kind: PictureKind,
    months: dict[str, Sample],
    progress: Progress,
) -> _Comparison:
    model = _trained_here(workspace, models, kind)
    if model:
        some = samples.some_of(in_use.trained_on(workspace, model), MOST_TRAINING_PICTURES)
        learned = samples.embedded(workspace, models, some, progress, [kind.moment])
        reference, earlier = learned.get(kind, Sample()), []
    else:
        earlier = _first_months(months)
        reference = Sample.joined(months[month] for month in earlier)
    # Nobody is compared with her own siblings, or a picture with itself.
    theirs = set(reference.owners)
    others = {month: sample.without(theirs) for month, sample in months.items()}
    used_up = [month for month in months if months[month].owners and not others[month].owners]
    in_reference = sorted({*earlier, *used_up})
    whole = {month: months[month] for month in in_reference}
    return _Comparison(kind, model, reference, in_reference, others | whole)


def _trained_here(workspace: Workspace, models: ActiveModels, kind: PictureKind) -> str:
    """The active model that takes such pictures, the moment's own before any other."""
    own_first = sorted(
        models.scoring(kind.species), key=lambda model: model.slot is not Slot.of(kind.moment)
    )
    for model in own_first:
        takes_them = any(framing.moment is kind.moment for framing in model.framings.values())
        if takes_them and (name := registry.trained_here_as(workspace, model.bundle)):
            return name
    return ""


def _first_months(months: dict[str, Sample]) -> list[str]:
    first: list[str] = []
    owners: set[int] = set()
    for month, sample in months.items():
        is_last = len(first) == len(months) - 1
        if len(owners) >= (drift.FEWEST_REFERENCE_PATIENTS if is_last else EARLIER_PATIENTS):
            break
        first.append(month)
        owners.update(sample.owners)
    return first


def _series(comparison: _Comparison, tests: int) -> Series:
    reference = comparison.reference.pictures
    series = Series(
        comparison.kind, comparison.model, len(reference.patients), reference.patient_count
    )
    for month, sample in comparison.months.items():
        pictures, is_reference = sample.pictures, month in comparison.reference_months
        series.months.append(
            PictureMonth(
                month,
                len(pictures.patients),
                pictures.patient_count,
                sample.unusable,
                is_reference,
                None if is_reference else drift.shift(reference, pictures, tests),
            )
        )
    return series
