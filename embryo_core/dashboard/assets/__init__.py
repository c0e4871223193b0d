"""The styles, scripts and logos that the browser is sent."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from streamlit.components import v2


@cache
def read(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


@cache
def component(name: str, *parts: str) -> Callable[..., Any]:
    """The widget that `name`.js draws, for what needs the browser's own speed.

    A widget is sent as one module, so the scripts that it builds on, `parts`, are put before it.
    """
    return v2.component(
        f"embryo_{name}",
        html='<div class="root"></div>',
        css=read("components.css"),
        js="\n".join(read(f"{script}.js") for script in (*parts, name)),
    )


@cache
def panel() -> Callable[..., Any]:
    """The widget behind `dashboard.panel`. It takes the page's own styles."""
    html = '<div class="ec-panel"></div>'
    return v2.component("embryo_panel", html=html, js=read("panel.js"), isolate_styles=False)
