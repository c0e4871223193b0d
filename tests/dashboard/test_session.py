from concurrent.futures import ThreadPoolExecutor

from embryo_core.common.errors import UserError
from embryo_core.dashboard import session


def test_a_callback_that_is_called_twice_at_once_acts_once_and_says_so(monkeypatch):
    monkeypatch.setattr(session.st, "session_state", {})
    done = []

    def work():
        if done:
            raise UserError("Somebody else did it.")
        done.append(True)

    callback = session.action(work, "Saved.")
    with ThreadPoolExecutor(2) as threads:
        for call in [threads.submit(callback), threads.submit(callback)]:
            call.result()
    assert (done, session.take_message().text) == ([True], "Saved.")
