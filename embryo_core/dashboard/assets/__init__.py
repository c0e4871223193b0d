"""The styles, scripts and logos that the browser is sent."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from streamlit.components import v2


def read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def component(name: str) -> Callable[..., Any]:
    """The widget that `name`.js draws, for what needs the browser's own speed."""
    return v2.component(
        f"embryo_{name}",
        html='<div class="root"></div>',
        css=read("components.css"),
        js=read(f"{name}.js"),
    )
