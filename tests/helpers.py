import csv
import io
import os
import sqlite3
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from embryo_core.common.files import File
from embryo_core.intake import batches
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.sheets.reading import read_sheet
from embryo_core.records.decision import Confirmation
from embryo_core.records.embryo import Batch
from embryo_core.records.follow_up import Standing
from embryo_core.records.frames import Container, Frame, Original, Shot
from embryo_core.records.marks import Mark
from embryo_core.records.questions import Questions
from embryo_core.records.roles import OWNER
from embryo_core.records.time_lapse import TimeLapse
from embryo_core.reports.spreadsheets import csv_bytes
from embryo_core.reports.tables import ranking_row
from embryo_core.services import (
    annotating,
    cohorts,
    datasets,
    decisions,
    importing,
    outcomes,
    profiles,
    ranking,
    registry,
    studies,
    trail,
    training,
)
from embryo_core.services.exporting import export_dataset
from embryo_core.simulation import drawing, traits
from embryo_core.storage.history import next_number
from embryo_core.storage.trail import Wanted
from embryo_core.training.progress import TrainingProgress
from embryo_core.training.settings import Settings

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent
KERAS = ROOT / ".venv-keras" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def embryo(*arguments, status=0, **options):
    """Run the real command."""
    done = subprocess.run(
        [BIN / "embryo", *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def rows(text):
    return list(csv.DictReader(io.StringIO(text)))


def drawn(seed, quality=0.0):
    return drawing.draw(drawing.Traits(seed, drawing.TIMINGS, quality), traits.LAST_HOUR)


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def opened(path):
    return Image.fromarray(decode(Path(path).read_bytes(), side=None, colour=True))


def zipped(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return file.getvalue()


def batch_of(files, sheet=None, questions=None):
    """`files` maps names to content, or lists names, each of which gets a drawing of its own."""
    if not isinstance(files, dict):
        files = {name: drawn(sum(name.encode()) * 31 + len(name)) for name in files}
    delivery = batches.sort_files(File.in_memory(name, content) for name, content in files.items())
    questions = questions or Questions()
    sheets = [read_sheet(File.in_memory("sheet.csv", sheet.encode()), questions)] if sheet else []
    return batches.make_batch(delivery, sheets, questions)


def store_batch(workspace, batch, dataset="d", user=OWNER, **options):
    models = registry.active_models(workspace)
    return importing.import_batch(workspace, user, models, batch, dataset, **options)


def store(workspace, files, sheet=None, dataset="d", user=OWNER, **answers):
    """`answers` settle the import's questions, by topic."""
    batch = batch_of(files, sheet, Questions(answers, profiles.profile_of(workspace)))
    return store_batch(workspace, batch, dataset, user, answers=answers)


def stored(workspace, dataset="d"):
    """The dataset's embryos, by their ids as "patient|cycle|embryo"."""
    return {"|".join(each.key): each for each in datasets.members(workspace, OWNER, dataset)}


def exported(workspace, *columns, dataset="d"):
    rows = export_dataset(workspace, OWNER, dataset).rows
    return [tuple(row.get(name) for name in columns) for row in rows]


def export_as_csv(workspace, dataset="d"):
    sheet = export_dataset(workspace, OWNER, dataset)
    return csv_bytes(sheet.rows, sheet.columns).decode("utf-8-sig")


def trail_of(workspace, user=OWNER):
    """The newest entries, as they are stored."""
    return [detailed.entry for detailed in trail.page(workspace, user, Wanted()).entries]


def last_act(workspace):
    return next_number(workspace) - 1


def let_days_pass(workspace, days):
    """As far as the age of the stored cohorts goes."""
    earlier = f"strftime('%Y-%m-%dT%H:%M:%f+00:00', created, '-{days} days')"
    workspace.db.execute(f"UPDATE cycles SET created = {earlier}")


def store_embryos(workspace, embryos, dataset="d", **options):
    return store_batch(workspace, Batch(embryos), dataset, **options)


def ranked(workspace, text=""):
    """The first cohort that the text finds, ranked as Compare ranks it."""
    embryos = cohorts.embryos_of(workspace, OWNER, cohorts.search(workspace, OWNER, text)[0])
    return ranking.rank(workspace, OWNER, registry.active_models(workspace), embryos)


def decide(workspace, results, chosen, fate, note="", user=OWNER, **said):
    shown = {result: ranking_row(result) for result in results}
    return decisions.decide(workspace, user, shown, chosen, fate, Confirmation(note, **said))


def awaited(workspace, text=""):
    """Each transfer that waits for its outcome, with its embryos."""
    among = cohorts.matching(workspace, OWNER, text) if text else None
    numbers = outcomes.find(workspace, OWNER, Standing.AWAITED, among)
    found = outcomes.listed(workspace, OWNER, numbers)
    return {found[number].transfer: found[number].embryos for number in numbers}


def train(workspace, dataset, **settings):
    """A small, quick model, unless the settings say otherwise. Returns its bundle."""
    chosen = Settings(**{"name": "m", "backbone": "mobilenetv2", "repeats": 8} | settings)
    return training.train(workspace, OWNER, dataset, chosen, TrainingProgress()).bundle


def latest_study(workspace, kind, dataset, model="", **options):
    settings = Settings(name=model or "any", **options)
    plan = studies.StudyPlan(study=kind, dataset=dataset, settings=settings)
    return studies.latest(workspace, OWNER, plan)


def sheet_of_outcomes(count):
    """A lab with half the published births, in which the grade matters."""
    rng = np.random.default_rng(0)
    rows = []
    for number in range(count):
        grade, rate = [("4AA", 0.25), ("4BB", 0.15), ("3CC", 0.05)][number % 3]
        born = "yes" if rng.random() < rate else "no"
        rows.append(f"OLD{number},1,1,{30 + number % 6},5,{grade},{born}")
    return "\n".join(["patient,cycle,embryo,age,day,gardner,live_birth", *rows])


def record_of(workspace):
    """Every row that is not cache, and every original."""
    statements = [line for line in workspace.db.iterdump() if '"embeddings"' not in line]
    return statements, sorted(workspace.path.glob("originals/*/*"))


def frames_of(folder):
    return sorted(Path(folder).iterdir(), key=lambda path: int(path.stem.rpartition("RUN")[2]))


def write_video(path, frames, codec="libx264"):
    with av.open(str(path), "w") as container:
        stream = None
        for grey in frames:
            if stream is None:
                stream = container.add_stream(
                    codec, 10, options={"crf": "26", "preset": "veryfast"}
                )
                stream.height, stream.width = grey.shape
            container.mux(
                stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(grey), "gray"))
            )
        container.mux(stream.encode())
    return path


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < end, "timed out"
        time.sleep(0.05)
    return result


def confirm(workspace, embryo, frames, user=OWNER):
    """`frames` has each event's frame, or None for one that was not seen."""
    marks = [Mark(name, [] if frame is None else [frame]) for name, frame in frames.items()]
    annotating.annotate(workspace, user, embryo, marks)


def counted_in(file, count, container=Container.VIDEO, digest=""):
    """The time-lapse of a video whose frames are merely counted, as format 1 stored them."""
    video = Original(file, container, digest)
    frames = [Frame(number, shots={0: Shot(video, number)}) for number in range(1, count + 1)]
    return TimeLapse(file.name, frames, is_counted=True)


def write_pdb(path, rows, fertilised=43830.5):
    """Add to an EmbryoScope's database. Each row is a well, a run, a plane, hours and a JPEG."""
    with closing(sqlite3.connect(path)) as database, database:
        if not database.execute("SELECT 1 FROM sqlite_master").fetchone():
            database.execute("CREATE TABLE IMAGES (Well, Run, Focal, Time, Image)")
            database.execute("CREATE TABLE GENERAL (Type, Par, Val)")
            general = [("Slide", "Wells", "16"), ("Slide", "Fertilization", fertilised)]
            database.executemany("INSERT INTO GENERAL VALUES (?, ?, ?)", general)
        database.executemany("INSERT INTO IMAGES VALUES (?, ?, ?, 43830.5 + ? / 24.0, ?)", rows)
    return path


def stamped(grey, hours):
    """A 500 × 500 frame with its hours burned in."""
    image = Image.fromarray(grey)
    pen = ImageDraw.Draw(image)
    pen.rectangle((444, 474, 496, 491), 255)
    pen.text((494, 487), f"{hours:.1f} h", 0, ImageFont.load_default(13), anchor="rs")
    return np.asarray(image)
