"""A dialog that records one thing. A mistake keeps it open, with all that was typed."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass, field

import streamlit as st

from embryo_core.common.errors import OutdatedError
from embryo_core.dashboard import session, text
from embryo_core.dashboard.session import Visit


@dataclass
class Dialog:
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    """For its widgets, so that nothing that is typed in one dialog is there in the next."""
    has_ended: bool = False

    @classmethod
    def open(cls, title: str, draw: Callable[["Dialog"], None]) -> None:
        # A stray click beside it, such as the second of two, must not close it.
        st.dialog(title, width="medium", dismissible=False)(_run)(cls(), draw)

    @property
    def visit(self) -> Visit:
        """The login may have ended while it was open."""
        return session.visit(active=True)

    def buttons(self, label: str, work: Callable[[], object], done: str = "") -> None:
        def work_and_end() -> None:
            try:
                work()
            except OutdatedError:
                # The page behind it is what has to be looked at again.
                self.has_ended = True
                raise
            self.has_ended = True

        with st.container(horizontal=True):
            on_click = session.action(work_and_end, done, beside=self.key)
            st.button(text.literal(label), f"{self.key}-confirm", type="primary", on_click=on_click)
            if st.button("Cancel", f"{self.key}-cancel"):
                st.rerun()
        session.show_mistake(self.key)


def _run(dialog: Dialog, draw: Callable[[Dialog], None]) -> None:
    if dialog.has_ended:
        st.rerun()
    draw(dialog)
