"""Where things lie on this computer."""

import functools
import os
from pathlib import Path

import platformdirs

APP = "embryo-core"


def shipped(name: str) -> Path:
    """A top-level file or folder of the project. A wheel carries them inside the package."""
    package = Path(__file__).parents[1]
    in_wheel = package / "shipped"
    if in_wheel.is_dir():
        return in_wheel / name
    return package.parent / name


def home() -> Path:
    """The workspace's folder: EMBRYO_HOME, else the system's place for a user's data."""
    folder = os.environ.get("EMBRYO_HOME") or platformdirs.user_data_path(APP, appauthor=False)
    return Path(folder).absolute()


def cache() -> Path:
    """The folder for what can be made again: EMBRYO_CACHE, else the system's place for caches."""
    folder = os.environ.get("EMBRYO_CACHE")
    return Path(folder) if folder else _usual_cache()


@functools.cache
def _usual_cache() -> Path:
    """It is asked for with every picture, and is slow to work out."""
    return platformdirs.user_cache_path(APP, appauthor=False)
