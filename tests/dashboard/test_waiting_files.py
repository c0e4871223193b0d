from streamlit.testing.v1 import AppTest

from embryo_core.records.roles import OWNER
from embryo_core.services.watching import answering
from embryo_core.services.watching.watcher import watching
from tests.helpers import ROOT, stored


def test_a_question_is_answered_on_home(workspace, tmp_path, monkeypatch):
    monkeypatch.setattr(answering, "SECONDS_TO_SETTLE", 0)
    (tmp_path / "inbox").mkdir()
    (tmp_path / "inbox/s.csv").write_text("patient,cycle,embryo,pgt\nP1,1,1,kaputt\n")
    with watching(workspace, OWNER, tmp_path / "inbox", "d") as watcher:
        watcher.look(0)
    page = AppTest.from_file(ROOT / "pages/home.py", default_timeout=60).run()
    page.radio[0].set_value("aneuploid").run()
    next(button for button in page.button if button.label == "Answer and import").click().run()
    assert not (page.exception or page.radio)
    assert stored(workspace)["P1|1|1"].facts["pgt"] == "aneuploid"
