"""The models that embryos are scored with."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from embryo_core.models.bundle import Bundle, Model
from embryo_core.models.inputs import Framing
from embryo_core.records.words import MOMENT_SLOTS, Moment, Slot, Species


@dataclass(frozen=True)
class ActiveModels:
    """At most one head for each species and slot."""

    heads: Mapping[tuple[Species, Slot], Model] = field(default_factory=dict)
    ranked_slot: Slot | None = None
    """Rank by this slot's score, and not by the pictures'."""
    default_species: Species | None = None
    """If one bundle was asked for by name: its species, for embryos that state none."""
    stand_ins: Mapping[Moment, Model] = field(default_factory=dict)
    """The human starter's heads, whose scores an estimate takes for a missing grade. A lab's own
    are on another scale, and may have seen the outcomes that the estimate is judged on."""
    estimates: Mapping[Species, Model] = field(default_factory=dict)
    """The latest that was activated. Under a lab's fusion, it ranks what that cannot score."""

    @classmethod
    def of(cls, bundles: Iterable[Bundle]) -> "ActiveModels":
        """A later bundle takes over the slots that it has heads for."""
        models = [Model(bundle, head) for bundle in bundles for head in bundle.card.heads]
        stand_ins = {
            model.slot.moment: model
            for model in models
            if model.slot.moment and model.card.species is Species.HUMAN and model.bundle.is_starter
        }
        heads = {(model.card.species, model.slot): model for model in models}
        estimates = {model.card.species: model for model in models if model.head.is_estimate}
        return cls(heads, stand_ins=stand_ins, estimates=estimates)

    def __iter__(self) -> Iterator[Model]:
        return iter(self.heads.values())

    def get(self, species: Species, slot: Slot) -> Model | None:
        return self.heads.get((species, slot))

    def estimate(self, species: Species) -> Model | None:
        """The published estimate or a recalibrated one, if that is active."""
        return self.estimates.get(species)

    def scoring(self, species: Species) -> list[Model]:
        """Those that say something of a whole embryo. A stage classifier is for frames."""
        return [
            model for model in self if model.card.species == species and model.slot != Slot.STAGE
        ]

    def learned_stages(self) -> dict[Moment, Collection[Moment]]:
        """For each moment of a human embryo, the stages that its pictures may show and be scored.

        Its own model says, or failing that another that takes them. One that has not recorded what
        it saw takes any.
        """
        learned: dict[Moment, Collection[Moment]] = {moment: [moment] for moment in Moment}
        for model in self._own_models_last(Species.HUMAN):
            for framing in model.framings.values():
                learned[framing.moment] = model.head.stages or list(Moment)
        return learned

    def shown_framings(self, species: Species) -> dict[Moment, Framing]:
        """The picture that stands for each moment: the one that its own model scores.

        Failing that it is the one that another model takes, and failing that the usual one.
        """
        shown = {moment: Framing.usual(moment) for moment in Moment}
        for model in self._own_models_last(species):
            shown |= {framing.moment: framing for framing in model.framings.values()}
        return shown

    def only(self, bundle: Bundle) -> "ActiveModels":
        """The bundle alone, with the stage models that find the events in time-lapses.

        An estimate also keeps its stand-ins.
        """
        heads = {place: model for place, model in self.heads.items() if model.slot is Slot.STAGE}
        if bundle.card.head().is_estimate:
            heads |= {(Species.HUMAN, model.slot): model for model in self.stand_ins.values()}
        return ActiveModels(heads, stand_ins=self.stand_ins)._with(bundle)

    def instead(self, bundle: Bundle) -> "ActiveModels":
        """With the bundle in place of all that give a score.

        One of stages or grades gives no score itself, so it joins the others.
        """
        return self._with(bundle) if bundle.card.head().classes else self.only(bundle)

    def _own_models_last(self, species: Species) -> list[Model]:
        return sorted(self.scoring(species), key=lambda model: model.slot in MOMENT_SLOTS)

    def _with(self, bundle: Bundle) -> "ActiveModels":
        main, added = bundle.card.main, ActiveModels.of([bundle])
        return ActiveModels(
            {**self.heads, **added.heads},
            ranked_slot=main if main in (Slot.FUSION, Slot.CLINICAL, Slot.TIMINGS) else None,
            default_species=bundle.card.species,
            stand_ins=self.stand_ins,
            estimates={**self.estimates, **added.estimates},
        )
