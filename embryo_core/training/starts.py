"""Which model, or which published evidence, a new model starts from."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from embryo_core.common.errors import UserError
from embryo_core.imaging.preprocessing import DEFAULT_PREPROCESSING
from embryo_core.models.bundle import Bundle, Model, starters
from embryo_core.models.encoders import DEFAULT_ENCODER
from embryo_core.models.inputs import FACTORS, MORE_FACTORS, TIMED, Input
from embryo_core.models.targets import Direction, direction_of
from embryo_core.records.more_factors import FactorColumn
from embryo_core.records.words import Moment, Slot, Species
from embryo_core.training.data.selection import Selection
from embryo_core.training.settings import NO_START, Settings

PUBLISHED_ESTIMATE = "the published estimate"
SLOT_OF_RECIPE = {"fusion": Slot.FUSION, "clinical": Slot.CLINICAL, "timings": Slot.TIMINGS}


@dataclass(frozen=True)
class Start:
    """What is known before the lab's data."""

    heads: dict[Slot, Model] = field(default_factory=dict)
    """All of one bundle."""
    from_evidence: bool = False
    passed_over: str = ""
    """A starter that has seen some of the embryos, and so would flatter the figures."""

    @property
    def bundle(self) -> Bundle | None:
        return next((model.bundle for model in self.heads.values()), None)

    @property
    def names(self) -> list[str]:
        names = [self.bundle.name] if self.bundle else []
        return [*names, PUBLISHED_ESTIMATE] if self.from_evidence else names

    @property
    def more_factors(self) -> list[FactorColumn]:
        """Those that its heads take. A new model lists them before its own."""
        taking = [model for model in self.heads.values() if MORE_FACTORS in model.inputs]
        return taking[0].card.more_factors if taking else []

    def encoders(self, moment: Moment) -> set[str]:
        """Those that its heads take the moment's picture through."""
        inputs = [fed for model in self.heads.values() for fed in model.picture_inputs]
        return {fed.encoder for fed in inputs if fed.moment is moment}


def choose_start(selection: Selection, settings: Settings, named: Bundle | None = None) -> Start:
    """`named` is the model of `settings.start_from`. It must not have seen the embryos."""
    if not settings.borrows or settings.start_from == NO_START:
        return Start()
    has_evidence = (
        settings.plan.uses_factors
        and selection.species is Species.HUMAN
        and settings.outcome.sides.follows_transfer
    )
    if named and not named.card.head().is_estimate:
        heads = _heads_of_named(named, selection, settings)
        return Start(heads, has_evidence and SLOT_OF_RECIPE.get(settings.recipe) not in heads)
    if named and not has_evidence:
        raise UserError(
            f"{named.name} is a start only for fusion or clinical, on what follows a transfer."
        )
    # Whoever picks another network means the model to run on that one alone.
    if settings.backbone != DEFAULT_ENCODER:
        return Start(from_evidence=has_evidence)
    for starter in starters():
        if heads := _usable_heads(starter, selection, settings):
            if any(starter.has_seen(embryo.digests) for embryo in selection.labels):
                return Start(from_evidence=has_evidence, passed_over=starter.name)
            return Start(heads, has_evidence)
    return Start(from_evidence=has_evidence)


def _heads_of_named(named: Bundle, selection: Selection, settings: Settings) -> dict[Slot, Model]:
    named.card.check_usable()
    if direction_of(named.card) is Direction.WORSE:
        raise UserError(f"{named.name} scores the poorest embryo highest, so it is no start.")
    heads = _usable_heads(named, selection, settings)
    if not heads:
        raise UserError(
            f"{named.name} is no start for {settings.recipe} here. It takes a model of the same"
            " species, that scores one of the same moments or was made by the same recipe. If it"
            " took timings, so must this one."
        )
    return heads


def _usable_heads(bundle: Bundle, selection: Selection, settings: Settings) -> dict[Slot, Model]:
    card = bundle.card
    if card.species is not selection.species or card.preprocessing != DEFAULT_PREPROCESSING.name:
        return {}
    slots = [*map(Slot.of, selection.moments), SLOT_OF_RECIPE.get(settings.recipe)]
    models = [bundle.model(slot) for slot in card.slots if slot in slots]
    return {
        model.slot: model
        for model in models
        if _can_be_fed(model.inputs, selection.moments, settings)
    }


def _can_be_fed(inputs: Sequence[Input], moments: Sequence[Moment], settings: Settings) -> bool:
    provided = [FACTORS, MORE_FACTORS, TIMED] if settings.uses_timings else [FACTORS, MORE_FACTORS]
    return all(fed in provided if isinstance(fed, str) else fed.moment in moments for fed in inputs)
