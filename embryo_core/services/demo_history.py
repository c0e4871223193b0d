"""Give the simulated clinic a past of decisions and outcomes, for the page "In use"."""

import io
from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial

import numpy as np
from PIL import Image, ImageFilter

from embryo_core.common.errors import UserError
from embryo_core.common.files import File
from embryo_core.common.progress import Progress, unwatched
from embryo_core.models.active import ActiveModels
from embryo_core.models.bundle import starters
from embryo_core.records.columns import OF_CYCLE, Facts
from embryo_core.records.decision import Confirmation, ShownRow
from embryo_core.records.embryo import Batch, Embryo, Key
from embryo_core.records.follow_up import DAYS_UNTIL, Step
from embryo_core.records.roles import Role, User
from embryo_core.records.transfer import TRANSFER_COLUMNS
from embryo_core.records.words import Fate, Moment, Species
from embryo_core.scoring.results import Result
from embryo_core.services import (
    datasets,
    decisions,
    demo_workspace,
    importing,
    outcomes,
    ranking,
    registry,
)
from embryo_core.simulation import clinic
from embryo_core.storage import embryos as stored_embryos
from embryo_core.storage.back_dating import back_date
from embryo_core.storage.workspace import Workspace

DATASET = "Earlier months"
# Births are counted after ten months, so one year would show next to none.
MONTHS = 16
COHORTS_A_MONTH = 8
COHORT_SIZE = 3
SEED = 17
# Counted from the first month, in which the clinic had no model of its own.
FIRST_MONTH_WITH_MODEL = 3
MONTHS_OUT_OF_FOCUS = (11, 12)
BLUR = 1.6
FIRST_CHOSEN = 0.7
DOUBLE_TRANSFERS = 0.12
WITHOUT_PICTURE = 0.04
BLANK_PICTURES = 0.03


def add_history(
    demo: Workspace,
    user: User,
    row_of: Callable[[Result], ShownRow],
    progress: Progress = unwatched,
    cohorts_a_month: int = COHORTS_A_MONTH,
) -> None:
    """Frozen cohorts, each with one transfer and all the news that is due, so that none is on the
    worklist. Call it once the demo's models are active. It is safe to repeat.
    """
    if not demo_workspace.is_demo(demo):
        raise UserError("Simulated embryos stay in the demo.")
    user = User(user.name, Role.ADMIN)
    rng = np.random.default_rng(SEED)
    drawn, is_born, month_of = _drawn_cohorts(cohorts_a_month, rng)
    active = registry.active_models(demo)
    if DATASET not in datasets.sizes(demo):
        # An embryo with no picture raises a question.
        answers = {"embryo": "add"}
        importing.import_batch(demo, user, active, Batch(drawn), DATASET, progress, answers=answers)

    stored = [each for each in datasets.members(demo, user, DATASET) if each.key in is_born]
    decided = {embryo.cohort for embryo in stored if embryo.transfer}
    by_month = defaultdict(list)
    for embryo in stored:
        if embryo.cohort not in decided:
            by_month[month_of[embryo.key]].append(embryo)
    for month, embryos in sorted(by_month.items()):
        progress("Deciding on earlier months", month, MONTHS)
        models = active if month >= FIRST_MONTH_WITH_MODEL else ActiveModels.of(starters())
        cohorts = defaultdict(list)
        for result in ranking.rank(demo, user, models, embryos):
            cohorts[result.embryo.cohort].append(result)
        with demo.writing():
            for results in cohorts.values():
                shown = {result: row_of(result) for result in results}
                day = _first_day(month) + timedelta(days=int(rng.integers(28)))
                _transfer(demo, user, shown, _choice(results, rng), day, is_born)


def _drawn_cohorts(
    cohorts_a_month: int, rng: np.random.Generator
) -> tuple[list[Embryo], dict[Key, bool], dict[Key, int]]:
    """The embryos, whether each would be born, and its month. They are single transfers of the
    simulated clinic, made into siblings."""
    count = MONTHS * cohorts_a_month * COHORT_SIZE
    embryos = clinic.past_transfers(count, seed=SEED, double_share=0)
    is_born, month_of = {}, {}
    for number, embryo in enumerate(embryos):
        cohort, place = divmod(number, COHORT_SIZE)
        embryo.key = Key(f"SIM-M{cohort + 1:03}", "1", str(place + 1))
        is_born[embryo.key] = bool(embryo.facts["babies_born"])
        month_of[embryo.key] = cohort // cohorts_a_month
        eldest = embryos[number - place].facts
        embryo.facts = {
            **{name: fact for name, fact in embryo.facts.items() if name not in TRANSFER_COLUMNS},
            **{name: fact for name, fact in eldest.items() if name in OF_CYCLE},
            "fate": Fate.FROZEN.value,
        }
        _photograph(embryo, month_of[embryo.key], rng)
    return embryos, is_born, month_of


def _photograph(embryo: Embryo, month: int, rng: np.random.Generator) -> None:
    """Only as a blastocyst, which is quicker. Now and then that goes wrong."""
    (picture,) = embryo.pictures_of(Moment.BLASTOCYST)
    luck = rng.random()
    embryo.pictures = [] if luck < WITHOUT_PICTURE else [picture]
    read = picture.file.open
    if luck > 1 - BLANK_PICTURES:
        read = partial(_saved, Image.new("L", tuple(rng.integers(200, 400, 2).tolist()), 20))
    elif month in MONTHS_OUT_OF_FOCUS:
        read = partial(_out_of_focus, picture.file)
    picture.file = File(f"{'/'.join(embryo.key)}.jpg", read)


def _out_of_focus(file: File) -> io.BytesIO:
    return _saved(Image.open(file.open()).filter(ImageFilter.GaussianBlur(BLUR)))


def _saved(image: Image.Image) -> io.BytesIO:
    saved = io.BytesIO()
    image.save(saved, "JPEG", quality=90)
    return io.BytesIO(saved.getvalue())


def _first_day(month: int) -> date:
    """The last of the months is the one before this."""
    today = date.today()
    year, months_past = divmod(12 * today.year + today.month - 1 - MONTHS + month, 12)
    return date(year, months_past + 1, 1)


def _choice(ranked: list[Result], rng: np.random.Generator) -> list[Result]:
    if rng.random() < DOUBLE_TRANSFERS:
        return ranked[:2]
    return [ranked[0 if rng.random() < FIRST_CHOSEN else int(rng.integers(1, len(ranked)))]]


def _transfer(
    demo: Workspace,
    user: User,
    shown: dict[Result, ShownRow],
    chosen: list[Result],
    day: date,
    is_born: dict[Key, bool],
) -> None:
    decisions.decide(demo, user, shown, chosen, Fate.TRANSFERRED, Confirmation(done_on=day))
    transferred = stored_embryos.by_ids(demo, [result.embryo.id for result in chosen])
    babies = sum(is_born[embryo.key] for embryo in transferred)
    if news := _news(babies, (date.today() - day).days):
        outcomes.record(demo, user, transferred, news)
    back_date(demo, transferred[0].cohort, day)


def _news(babies: int, days_since: int) -> Facts:
    """All that would be known by now."""
    days_until = DAYS_UNTIL[Species.HUMAN]
    news: Facts = {}
    if days_since >= days_until[Step.TEST]:
        news["pregnancy_test"] = "positive" if babies else "negative"
    if babies and days_since >= days_until[Step.SCAN]:
        news["heartbeats"] = babies
    if babies and days_since >= days_until[Step.BIRTH]:
        news["babies_born"] = babies
    return news
