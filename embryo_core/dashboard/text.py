"""Put text on a page. What a user wrote stays text: it is never read as Markdown or HTML."""

import re
from base64 import b64encode
from collections.abc import Iterable, Mapping
from html import escape
from typing import Literal

import streamlit as st

WORD_JOINER = "\u2060"


def literal(text: object) -> str:
    """For labels, which Streamlit reads as Markdown. It finds links and icons even in escaped
    text, so those are broken up invisibly."""
    unlinked = re.sub(
        r"(?i)(:(?=\S)|@|\$|www(?=\.)|-(?=[->])|<(?=[-=])|>(?==))",
        rf"\1{WORD_JOINER}",
        " ".join(str(text).split()),
    )
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", unlinked)


def tag(text: object, kind: str = "", element: str = "div") -> str:
    return f'<{element} class="{kind}">{escape(str(text))}</{element}>' if text else ""


def data_uri(jpeg: bytes | None) -> str | None:
    return f"data:image/jpeg;base64,{b64encode(jpeg).decode()}" if jpeg else None


def title(text: str, beneath: str = "") -> None:
    st.html(tag(text, "ec-title", "h1") + tag(beneath, "ec-muted"))


def say(text: str, muted: bool = False) -> None:
    if text:
        st.html(tag(text, "ec-text ec-muted" if muted else "ec-text"))


def notice(text: str, kind: Literal["info", "warning", "error"] = "info") -> None:
    st.html(
        f'<div class="ec-notice ec-{kind}"'
        f' role="{"status" if kind == "info" else "alert"}">{escape(text)}</div>'
    )


def notices(texts: list[str], kind: Literal["info", "warning", "error"], most: int = 8) -> None:
    if texts:
        notice(
            "\n".join(texts[:most] + [f"And {len(texts) - most} more."] * (len(texts) > most)), kind
        )


def facts(pairs: Mapping[str, object]) -> None:
    rows = "".join(
        f"<tr>{tag(name, element='th')}{tag(value, 'ec-text', 'td')}</tr>"
        for name, value in pairs.items()
        if value
    )
    st.html(f'<table class="ec-table ec-facts">{rows}</table>')


def table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    """The cells are HTML, made with `tag`."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
    st.html(f'<table class="ec-table"><tr>{head}</tr>{body}</table>')
