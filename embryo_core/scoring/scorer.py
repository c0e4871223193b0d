"""Run a panel of models over embryos."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from embryo_core.common.arrays import Array
from embryo_core.common.errors import UserError
from embryo_core.common.progress import Progress, part_of, unwatched
from embryo_core.imaging.checks import same_pictures
from embryo_core.imaging.crop import PREPROCESSING
from embryo_core.models.backbones import BACKBONES
from embryo_core.models.bundle import ActiveModels, Model
from embryo_core.models.card import FACTORS, Card
from embryo_core.models.encoders import ENCODERS
from embryo_core.records.embryo import Embryo, Picture
from embryo_core.records.factors import factor_values
from embryo_core.records.time_lapse import MOMENT_OFFSETS, Event, direct_cleavage
from embryo_core.records.words import SLOT_LABELS, STACKED, STAGE, Moment
from embryo_core.scoring.analysis import Cache, PictureAnalysis, look_at
from embryo_core.scoring.results import Result, Score

CHUNK = 256
# Each picture is compared with this many neighbours for likeness, and with all for sameness.
LIKENESS_WINDOW = 2000

Needs = Mapping[tuple[str, str], set[str]]
"""The encoders to run for each species and moment."""


def score_embryos(
    embryos: Sequence[Embryo],
    panel: ActiveModels,
    cache: Cache | None = None,
    progress: Progress = unwatched,
) -> list[Result]:
    """Score each embryo with every model that its pictures and facts allow."""
    models = scoring_models(panel)
    results = []
    for chunk in examine(embryos, needs_of(models), cache, progress):
        for model in models:
            _run(model, [result for result in chunk if result.species == model.card.species])
        if len(embryos) > CHUNK:
            # Explanations need the embeddings, but no page shows this many embryos at once.
            for look in (look for result in chunk for look in result.looks):
                look.features = {}
        results += chunk
    _flag_shared_pictures(results)
    return results


def scoring_models(panel: ActiveModels) -> list[Model]:
    return [model for (_, slot), model in panel.items() if slot != STAGE]


def check_usable(card: Card) -> None:
    """Refuse a model that expects other inputs than this release makes."""
    hashes = {name: BACKBONES[name].sha256 for name in card.backbones if name in BACKBONES}
    inputs = {name for head in card.heads for name in head.inputs} - {FACTORS}
    known = {f"{moment}.{encoder}" for moment in (*Moment, STAGE) for encoder in ENCODERS}
    if card.preprocessing != PREPROCESSING or hashes != card.backbones or inputs - known:
        raise UserError(
            f"The model {card.name} needs a backbone or preprocessing that is not here."
        )


def needs_of(models: Sequence[Model]) -> Needs:
    needs = defaultdict(set)
    for model in models:
        check_usable(model.card)
        for name in set(model.head.inputs) - {FACTORS}:
            moment, encoder = name.split(".")
            needs[str(model.card.species), moment].add(encoder)
    return needs


def examine(
    embryos: Sequence[Embryo],
    needs: Needs,
    cache: Cache | None = None,
    progress: Progress = unwatched,
    training: bool = False,
) -> Iterator[list[Result]]:
    """Pick and embed each moment's best usable picture, a chunk of embryos at a time."""
    for start in range(0, len(embryos), CHUNK):
        chunk = [Result(embryo) for embryo in embryos[start : start + CHUNK]]
        _examine(chunk, needs, cache, part_of(progress, start, len(chunk), len(embryos)), training)
        yield chunk


def _examine(
    results: list[Result], needs: Needs, cache: Cache | None, progress: Progress, training: bool
) -> None:
    lines = [
        (r, m, pictures) for r in results for m in Moment if (pictures := r.embryo.pictures_of(m))
    ]
    looks: dict[Picture, PictureAnalysis] = {}
    # The first picture of each moment is embedded, and the others only if it is refused.
    spares: list[tuple[Picture, set[str]]] = [
        (p, set()) for *_, pictures in lines for p in pictures[1:]
    ]
    waiting = lines
    while waiting:
        wanted = [(pictures[0], needs.get((r.species, m), set())) for r, m, pictures in waiting]
        looks |= {
            look.picture: look for look in look_at(wanted + spares, cache, progress, training)
        }
        waiting = [
            (r, m, rest) for r, m, (first, *rest) in waiting if rest and looks[first].refusal
        ]
        spares = []
    for result, moment, pictures in lines:
        own = [looks[picture] for picture in pictures]
        result.looks += own
        result.shown[moment] = next((look for look in own if not look.refusal), own[0])
    for result in results:
        result.flags += _picture_flags(result)
        result.flags += filter(
            None, [direct_cleavage(result.embryo.facts, result.embryo.time_lapse)]
        )


def _picture_flags(result: Result) -> list[str]:
    flags = []
    for moment, look in result.shown.items():
        own = list(look.inspection.flags) if look.inspection and not look.refusal else []
        if look.looks_early and not look.picture.stated and not look.refusal:
            own.append("It looks earlier than a blastocyst, and was scored as one.")
        if (
            look.picture.from_time_lapse
            and _rests_on_doubt(result.embryo, moment)
            and look.features
        ):
            own.append("It was cut at an event that needs confirming.")
        where = f"{SLOT_LABELS[moment]}: " * (len(result.shown) > 1)
        flags += [where + flag for flag in own]
    unusable = [look for look in result.looks if look.refusal]
    if len(unusable) < len(result.looks):
        flags += [
            f"{look.picture.file.path.name} was not used. {look.refusal}" for look in unusable[:3]
        ]
    return flags


def _rests_on_doubt(embryo: Embryo, moment: Moment) -> bool:
    events = embryo.time_lapse.settled_events(embryo.facts) if embryo.time_lapse else {}
    return events.get(MOMENT_OFFSETS[moment][0], Event(None)).is_doubtful


def inputs_of(result: Result, names: Sequence[str]) -> dict[str, Array]:
    """Those of the named inputs that the embryo has."""
    inputs = {}
    for name in names:
        if name == FACTORS:
            if not np.isnan(
                factors := np.array(factor_values(result.embryo.facts), np.float32)
            ).all():
                inputs[name] = factors
        else:
            moment, encoder = name.split(".")
            look = result.shown.get(Moment(moment))
            if look and not look.refusal and encoder in look.features:
                inputs[name] = look.for_scoring(encoder)
    return inputs


def can_score(slot: str, wanted: Sequence[str], present: Sequence[str]) -> bool:
    """Stacking copes with missing moments, and fusion with missing factors."""
    pictures = [name for name in wanted if name != FACTORS]
    if slot == STACKED or not pictures:
        return bool(present)
    return all(name in present for name in pictures)


def _run(model: Model, results: list[Result]) -> None:
    head = model.head
    ready = [(result, inputs_of(result, head.inputs)) for result in results]
    ready = [(r, inputs) for r, inputs in ready if can_score(head.slot, head.inputs, list(inputs))]
    if ready:
        feed = {
            name: np.stack(
                [inputs.get(name, np.full(width, np.nan, np.float32)) for _, inputs in ready]
            )
            for name, width in model.bundle.widths(head).items()
        }
        for (result, _), outputs in zip(ready, model.run(feed), strict=True):
            if np.isfinite(outputs).all():
                result.scores[head.slot] = Score(model, outputs)


def _flag_shared_pictures(results: list[Result]) -> None:
    seen = [(r, look) for r in results for look in r.looks if look.inspection and not look.refusal]
    twins: dict[Result, Result] = {}
    owners: dict[str, Result] = {}
    pairs = [(owners.setdefault(look.picture.digest, result), result) for result, look in seen]
    for start in range(0, len(seen), LIKENESS_WINDOW):
        window = seen[start : start + LIKENESS_WINDOW]
        marks = [look.inspection.fingerprint for _, look in window if look.inspection]
        pairs += [(window[a][0], window[b][0]) for a, b in same_pictures(marks)]
    for first, second in pairs:
        if first is not second:
            twins.setdefault(first, second)
            twins.setdefault(second, first)
    for result, twin in twins.items():
        result.flags.append(f"The same picture is given for {twin.embryo.key}.")
