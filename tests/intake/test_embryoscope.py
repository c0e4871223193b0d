import sqlite3
from contextlib import closing
from functools import cache
from itertools import product

import pytest
from PIL import Image, ImageFilter

import embryo_core
from embryo_core.common import limits
from embryo_core.intake.batches import read_batch
from embryo_core.intake.media import embryoscope, stacks
from embryo_core.intake.media.pictures import decode
from embryo_core.intake.media.recordings import picture_file
from embryo_core.records.time_lapse import ClockSource
from embryo_core.services.batches import BatchFiles, read_files
from embryo_core.simulation import drawing
from embryo_core.storage import originals
from tests.helpers import batch_of, confirm, ranked, saved, store_batch, stored, write_pdb, zipped

SLIDE = "D2027.01.01_S00001_I0001_P"
NAME = f"{SLIDE}.pdb"


def marked(well, run, plane):
    return f"{well} {run} {plane}".encode()


def rows_of(wells, runs, planes=(-15, 0, 15)):
    return [(*place, 10 + place[1] / 4, marked(*place)) for place in product(wells, runs, planes)]


def wells_of(path):
    return [embryo.time_lapse for embryo in read_batch([path]).embryos]


def contents(frame):
    return frame.number, frame.hours, [picture_file(frame, plane).read() for plane in frame.shots]


@cache
def picture(hours, blur):
    sharp = Image.fromarray(decode(drawing.draw(drawing.Traits(1, drawing.TIMINGS), hours)))
    return saved(sharp.filter(ImageFilter.GaussianBlur(blur)), "JPEG", quality=90)


@pytest.fixture
def dish(tmp_path):
    return write_pdb(tmp_path / NAME, rows_of((1, 12), range(1, 5)))


def test_every_well_and_plane_is_read_with_the_clock(dish):
    batch = read_batch([dish])
    assert [tuple(embryo.key) for embryo in batch.embryos] == [
        ("", SLIDE, f"{SLIDE}_WELL01"),
        ("", SLIDE, f"{SLIDE}_WELL12"),
    ]
    recording = batch.embryos[1].time_lapse
    assert (recording.clock, recording.planes) == (ClockSource.INCUBATOR, [-15, 0, 15])
    assert [frame.hours for frame in recording.frames] == [10.25, 10.5, 10.75, 11]
    assert picture_file(recording.frames[2], -15).read() == marked(12, 3, -15)


def test_it_is_read_from_an_upload_and_a_zip_and_matched_with_its_sheet(dish):
    sheet = f"Patient ID,Slide ID,Well,Age\nP7,{SLIDE},1,31\nP7,{SLIDE},12,31"
    for files in ({NAME: dish.read_bytes()}, {"day.zip": zipped({NAME: dish.read_bytes()})}):
        embryos = batch_of(files, sheet).embryos
        assert [(each.key.patient_id, len(each.time_lapse.frames)) for each in embryos] == [
            ("P7", 4)
        ] * 2
        assert picture_file(embryos[1].time_lapse.frames[0], 0).read() == marked(12, 1, 0)


def test_null_pictures_impossible_planes_and_wild_times_are_passed_over(tmp_path):
    odd = [(1, 9, 0, 12.25, None), (1, 2, 32767, 10.5, b"x"), (1, 3, None, 10.75, b"x")]
    wild = [(1, 5, 0, -2e6, b"x"), (1, 6, 0, 90, b"x"), (1, 7, 0, 11.75, b"x"), (1, 8, 0, 12, b"x")]
    (recording,) = wells_of(write_pdb(tmp_path / NAME, rows_of([1], range(1, 5), [0]) + odd + wild))
    assert [frame.hours for frame in recording.frames] == [10 + run / 4 for run in range(1, 9)]
    assert recording.planes == [0]


@pytest.mark.parametrize(("fertilised", "hours"), [("43830,25", 16.25), ("", None), (1, None)])
def test_the_time_of_fertilisation_may_be_text_or_unusable(tmp_path, fertilised, hours):
    batch = read_batch([write_pdb(tmp_path / NAME, rows_of([1], (1, 2)), fertilised)])
    assert batch.embryos[0].time_lapse.frames[0].hours == hours
    assert any("fertilisation" in problem for problem in batch.problems) is (hours is None)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_it_is_neither_changed_nor_locked_while_the_instrument_writes(dish, journal):
    with closing(sqlite3.connect(dish, timeout=0)) as instrument:
        instrument.execute(f"PRAGMA journal_mode = {journal}")
        with instrument:
            instrument.execute("INSERT INTO IMAGES VALUES (1, 5, 0, 43831, x'00')")
        before = dish.read_bytes(), sorted(dish.parent.iterdir())
        instrument.execute("BEGIN EXCLUSIVE")
        assert len(wells_of(dish)[0].frames) == 5
        assert (dish.read_bytes(), sorted(dish.parent.iterdir())) == before


def test_a_folder_with_signs_in_its_name_is_no_query(tmp_path, dish):
    folder = tmp_path / "lab #2 100%?mode=rw"
    folder.mkdir()
    assert len(wells_of(dish.rename(folder / NAME))) == 2


@pytest.mark.parametrize("content", [b"", b"Microsoft C/C++ MSF 7.00" * 50])
def test_another_kind_of_file_is_left_out_with_the_reason(content):
    assert "no EmbryoScope database" in batch_of({NAME: content}).problems[0]


def test_too_many_pictures_are_refused(monkeypatch, dish):
    monkeypatch.setattr(limits, "DISH_PICTURES", 5)
    batch = batch_of({NAME: dish.read_bytes()})
    assert not batch.embryos and "more than 5 pictures" in batch.problems[0]


def test_of_a_grown_database_only_the_new_frames_are_read(workspace, tmp_path, monkeypatch):
    dish = write_pdb(tmp_path / NAME, rows_of([1], range(1, 31)) + rows_of([1], [31], [-15]))
    store_batch(workspace, read_batch([dish]), find_events=False)
    (embryo,) = stored(workspace).values()
    originals.path_of(workspace, embryo.time_lapse.frames[9].middle.original.digest).unlink()
    write_pdb(dish, rows_of([1], [31], [0, 15]) + rows_of([1], [32]))

    runs, packed = set(), stacks.packed
    monkeypatch.setattr(
        stacks, "packed", lambda jpegs: runs.add(jpegs[0].split()[1]) or packed(jpegs)
    )
    store_batch(workspace, read_batch([dish]), find_events=False)
    assert sorted(map(int, runs)) == [1, 10, 30, 31, 32]
    (embryo,) = stored(workspace).values()
    assert [picture_file(frame, 15).read() for frame in embryo.time_lapse.frames] == [
        marked(1, run, 15) for run in range(1, 33)
    ]


def test_the_sharpest_plane_is_scored_stored_or_not(workspace, tmp_path):
    def dish_with(blurs, folder):
        places = product(enumerate(range(100, 118, 2)), blurs)
        rows = [(1, run, plane, at, picture(at, blurs[plane])[:-2]) for (run, at), plane in places]
        (tmp_path / folder).mkdir()
        return write_pdb(tmp_path / folder / NAME, rows)

    off_centre, sharp = dish_with({-15: 5, 0: 3, 15: 1.5, 30: 0}, "a"), dish_with({0: 0}, "b")
    store_batch(workspace, read_batch([off_centre]))
    scores = [embryo_core.score(path)["score_blastocyst"][0] for path in (off_centre, sharp)]
    for _ in ("cut", "cached"):
        (result,) = ranked(workspace)
        assert result.main.picture.plane == 30
        assert result.scores["blastocyst"].value == pytest.approx(scores[0], abs=1e-4)
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


def test_the_sharpest_plane_of_a_still_is_scored_too(tmp_path):
    blurs = {-15: 5, 0: 3, 15: 0}
    for plane, blur in blurs.items():
        (tmp_path / f"e1_F{plane}.jpg").write_bytes(picture(116, blur))
    first, *rest = (Image.fromarray(decode(picture(116, blur))) for blur in blurs.values())
    (tmp_path / "e2.tif").write_bytes(saved(first, "TIFF", save_all=True, append_images=rest))
    ranking = embryo_core.score(tmp_path).set_index("embryo_id")
    assert ranking["file"]["e1"].endswith("e1_F15.jpg")
    assert ranking["score_blastocyst"]["e2"] == ranking["score_blastocyst"]["e1"]


def test_a_damaged_plane_is_passed_over_until_a_sound_copy_comes(workspace, tmp_path):
    def dish(folder, length):
        rows = [(1, run, 15, at, picture(at, 1.5)) for run, at in enumerate(range(100, 118, 2))]
        rows += [
            (1, run, 0, at, picture(at, 0)[: length if run == 4 else None])
            for _, run, _, at, _ in rows
        ]
        (tmp_path / folder).mkdir()
        return read_batch([write_pdb(tmp_path / folder / NAME, rows)])

    store_batch(workspace, dish("cut", 3000))
    confirm(workspace, ranked(workspace)[0].embryo, {"last": 4})
    assert ranked(workspace)[0].main.picture.plane == 15
    store_batch(workspace, dish("sound", None))
    assert ranked(workspace)[0].main.picture.plane == 0


@pytest.mark.parametrize(
    "table",
    [
        "images (well TEXT, run TEXT, focal TEXT, time TEXT, image BLOB)",
        "IMAGES (Well, Run, Focal, Time, Image, PRIMARY KEY (Well, Run, Focal)) WITHOUT ROWID",
    ],
)
def test_a_table_may_be_laid_out_otherwise(tmp_path, table):
    with closing(sqlite3.connect(tmp_path / NAME)) as database:
        database.execute(f"CREATE TABLE {table}")
    (recording,) = wells_of(write_pdb(tmp_path / NAME, rows_of([2], (1, 2))))
    assert picture_file(recording.frames[1], -15).read() == marked(2, 2, -15)


def test_two_days_exports_that_come_together_are_one_dish(tmp_path):
    for day, runs in (("monday", 3), ("tuesday", 6)):
        (tmp_path / day).mkdir()
        write_pdb(tmp_path / day / NAME, rows_of((1, 2), range(runs)))
    embryos = read_batch([tmp_path]).embryos
    assert [(each.key.short_id, len(each.time_lapse.frames)) for each in embryos] == [
        ("Well 1", 6),
        ("Well 2", 6),
    ]


@pytest.mark.parametrize("slide", [SLIDE, SLIDE.removesuffix("_P")])
@pytest.mark.parametrize("own_ids", [True, False])
@pytest.mark.parametrize("order", ["together", "sheet first", "dish first"])
def test_a_sheet_finds_its_wells_whenever_it_comes(workspace, dish, slide, own_ids, order):
    lines = [f"P7,{slide},{well},{f'AB{well}' if own_ids else ''},{well + 20}" for well in (1, 12)]
    sheet = "\n".join(["Patient ID,Slide ID,Well,Embryo ID,t2", *lines])
    files = {NAME: dish.read_bytes()}
    batches = {
        "together": [(files, sheet)],
        "sheet first": [([], sheet), (files, None)],
        "dish first": [(files, None), ([], sheet)],
    }
    for batch in batches[order] * 2:
        store_batch(workspace, batch_of(*batch), find_events=False)
    assert [
        (each.key.patient_id, each.facts["t2"], picture_file(each.time_lapse.frames[0], 0).read())
        for each in stored(workspace).values()
    ] == [("P7", 21, marked(1, 1, 0)), ("P7", 32, marked(12, 1, 0))]


@pytest.mark.parametrize("change", ["grown", "fertilisation", "new well", "earlier runs"])
def test_only_the_end_of_a_file_that_has_only_grown_is_listed(
    workspace, tmp_path, monkeypatch, change
):
    monkeypatch.setattr(embryoscope, "STORED_IN_A_ROW", 12)
    whole = sorted(rows_of((1, 2), range(1, 23)), key=lambda row: row[1])
    first = write_pdb(tmp_path / NAME, whole[60 if change == "earlier runs" else 0 : 121])
    store_batch(workspace, read_batch([first]), find_events=False)
    (tmp_path / "later").mkdir()
    whole += rows_of([3], [22]) if change == "new well" else []
    later = write_pdb(
        tmp_path / "later" / NAME, whole, 43830.25 if change == "fertilisation" else 43830.5
    )

    batch = read_files(workspace, BatchFiles([later]), to_import=True)
    is_reused = batch.embryos[0].time_lapse.frames[0].middle.original.is_stored
    assert is_reused is (change == "grown")
    store_batch(workspace, batch, find_events=False)
    for embryo, recording in zip(stored(workspace).values(), wells_of(later), strict=True):
        assert list(map(contents, embryo.time_lapse.frames)) == list(
            map(contents, recording.frames)
        )
