import shutil
from importlib.resources import files

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

import embryo_core
from tests.helpers import ROOT, opened, saved


@pytest.fixture(scope="module")
def stills(data):
    return [opened(path) for path in sorted((data / "stork_a/images").iterdir())]


def scores(folder, images, **options):
    folder.mkdir()
    for number, image in enumerate(images):
        image.save(folder / f"x{number}.jpg", **{"quality": 95} | options)
    return embryo_core.score(folder).set_index("embryo_id")["score"].sort_index()


def stamped(image):
    image = image.copy()
    ImageDraw.Draw(image).text((8, 476), "Patient 0123, well 6, 114.2 h", "white", font_size=18)
    return image


@pytest.mark.slow
def test_order_and_score_survive_how_the_picture_was_taken(tmp_path, stills):
    plain = scores(tmp_path / "plain", stills)
    changes = {
        "turned": (lambda image: image.rotate(90), 0.98, 95),
        "mirrored": (ImageOps.mirror, 0.98, 95),
        "darker": (lambda image: ImageEnhance.Brightness(image).enhance(0.6), 0.95, 70),
        "tinted": (
            lambda image: Image.fromarray((np.asarray(image) * [1, 0.85, 0.7]).astype("uint8")),
            0.98,
            95,
        ),
        "stamped": (stamped, 0.98, 95),
    }
    for name, (change, least, quality) in changes.items():
        changed = scores(tmp_path / name, map(change, stills), quality=quality)
        assert changed.corr(plain, "spearman") >= least, name
        assert (changed - plain).abs().mean() < 0.01, name


def test_other_labs_microscope_pictures_are_accepted(data):
    table = embryo_core.score([data / "kromp/Images", data / "cell_counts"])
    assert (len(table), table["moment"].ne("").sum()) == (18, 18)
    is_early = table["moment"] != "blastocyst"
    assert list(is_early) == list(table["file"].str.startswith("cell_counts"))


@pytest.mark.parametrize("species", ["human", "bovine"])
def test_what_is_no_embryo_stays_listed_with_a_reason(tmp_path, data, species):
    rng, good = np.random.default_rng(0), (data / "stork_a/images/image 7.jpg").read_bytes()
    bad = {
        "blank.png": saved(Image.new("L", (400, 400), 120)),
        "noise.png": saved(Image.fromarray(rng.integers(256, size=(400, 400, 3), dtype="uint8"))),
        "half.jpg": good[: len(good) // 2],
        "text.jpg": b"not a picture",
        "screenshot.png": (ROOT / "docs/compare.png").read_bytes(),
        **{
            name: (files("sklearn.datasets.images") / name).read_bytes()
            for name in ("china.jpg", "flower.jpg")
        },
    }
    for well, run in (("CF946-6", 300), ("CF946-6", 331), ("MJ402-10", 472), ("RS362-4", 389)):
        bad[f"empty{run}.jpg"] = next(
            (data / "nantes/embryo_dataset" / well).glob(f"*RUN{run}.*")
        ).read_bytes()
    for name, content in (bad | {"good.jpg": good}).items():
        (tmp_path / name).write_bytes(content)
    table = embryo_core.score(tmp_path, species=species).set_index("embryo_id")
    assert table.loc["good", "rank"] == 1
    refused = table.drop("good")
    assert len(refused) == len(bad)
    assert refused["status"].to_dict() == dict.fromkeys(refused.index, "refused")
    assert refused[["rank", "score"]].isna().all(axis=None) and refused["reason"].all()


def test_one_picture_for_two_embryos_is_flagged(tmp_path, data):
    source = data / "stork_a/images"
    shutil.copy(source / "image 7.jpg", tmp_path / "a.jpg")
    opened(source / "image 7.jpg").rotate(90).save(tmp_path / "b.jpg", quality=80)
    shutil.copy(source / "image 9.jpg", tmp_path / "c.jpg")
    reasons = embryo_core.score(tmp_path).set_index("embryo_id")["reason"].to_dict()
    assert reasons == {
        "a": "The same picture is given for embryo b.",
        "b": "The same picture is given for embryo a.",
        "c": "",
    }


def test_a_broken_plane_gives_way_to_the_next(tmp_path, data):
    for path in (data / "stork/test").glob("good*"):
        (tmp_path / path.name).write_bytes(b"" if "_0_" in path.name else path.read_bytes())
    (row,) = embryo_core.score(tmp_path).to_dict("records")
    assert (row["status"], "15_" in row["file"], "was not used" in row["reason"]) == (
        "flagged",
        True,
        True,
    )


def test_a_moment_with_no_model_gets_no_number(tmp_path, data):
    shutil.copy(data / "cell_counts/timelapse/1cell.png", tmp_path / "e1_pn.png")
    (row,) = embryo_core.score(tmp_path).to_dict("records")
    assert row["status"] == "refused"
    assert "Pronuclei have no starter" in row["reason"]
