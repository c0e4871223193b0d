"""Where things lie on this computer."""

import os
from pathlib import Path

import platformdirs

APP = "embryo-core"


def shipped(name: str) -> Path:
    """A top-level file or folder of the project. A wheel carries them inside the package."""
    package = Path(__file__).parents[1]
    in_wheel = package / "shipped"
    return (in_wheel if in_wheel.is_dir() else package.parent) / name


def home() -> Path:
    return Path(os.environ.get("EMBRYO_HOME") or platformdirs.user_data_path(APP, False)).absolute()


def cache() -> Path:
    return Path(os.environ.get("EMBRYO_CACHE") or platformdirs.user_cache_path(APP, False))
