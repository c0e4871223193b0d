"""Load the libraries that pages need, before a page has to wait for them."""

import importlib
import pkgutil

from embryo_core import dashboard


def import_dashboard() -> None:
    for module in pkgutil.walk_packages(dashboard.__path__, f"{dashboard.__name__}."):
        importlib.import_module(module.name)
