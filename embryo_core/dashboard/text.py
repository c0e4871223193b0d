"""Put text on a page. What a user wrote stays text: it is never read as Markdown or HTML."""

import re
import time
from collections.abc import Iterable, Mapping
from html import escape
from typing import Literal

import streamlit as st

from embryo_core.common.text import first_few

NoticeKind = Literal["info", "warning", "error"]

WORD_JOINER = "\u2060"
# How icons, addresses, formulas, links, dashes and arrows begin.
STARTS_MARKUP = re.compile(r"(?i)(:(?=\S)|@|\$|www(?=\.)|-(?=[->])|<(?=[-=])|>(?==))")
PUNCTUATION = re.compile(r"([!-/:-@\[-`{-~])")


def literal(text: object) -> str:
    """For labels, which Streamlit reads as Markdown.

    It finds links and icons even in escaped text, so those are broken up invisibly.
    """
    one_line = " ".join(str(text).split())
    broken_up = STARTS_MARKUP.sub(rf"\1{WORD_JOINER}", one_line)
    return PUNCTUATION.sub(r"\\\1", broken_up)


def tag(text: object, kind: str = "", element: str = "div") -> str:
    """The text as an HTML element whose class is `kind`, or nothing if there is no text."""
    return f'<{element} class="{kind}">{escape(str(text))}</{element}>' if text else ""


def title(text: str, beneath: str = "") -> None:
    st.html(tag(text, "ec-title", "h1") + tag(beneath, "ec-muted"))


def say(text: str, muted: bool = False) -> None:
    """A paragraph, if there is any text."""
    if text:
        st.html(tag(text, "ec-text ec-muted" if muted else "ec-text"))


def notice(text: str, kind: NoticeKind = "info") -> None:
    st.html(_notice(text, kind))


def answer(text: str, kind: NoticeKind) -> None:
    """It floats beside the button that was pressed. The time makes the same words a new answer."""
    st.html(f'<div class="ec-answer" data-at="{time.time()}">{_notice(text, kind)}</div>')


def notices(texts: list[str], kind: NoticeKind, most: int = 8) -> None:
    """One notice with a line for each text, if there are any."""
    if texts:
        notice("\n".join(first_few(texts, most)), kind)


def facts(pairs: Mapping[str, object]) -> None:
    """A table of names and values, without the names that have no value."""
    rows = "".join(
        f"<tr>{tag(name, element='th')}{tag(value, 'ec-text', 'td')}</tr>"
        for name, value in pairs.items()
        if value
    )
    st.html(f'<table class="ec-table ec-facts">{rows}</table>')


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """The cells are HTML, made with `tag`."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(_row(cells) for cells in rows)
    st.html(f'<table class="ec-table"><tr>{head}</tr>{body}</table>')


def _row(cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<td>{cell}</td>" for cell in cells) + "</tr>"


def _notice(text: str, kind: NoticeKind) -> str:
    role = "status" if kind == "info" else "alert"
    return f'<div class="ec-notice ec-{kind}" role="{role}">{escape(text)}</div>'
