"""A workspace's few settings, each one JSON value."""

import json
from enum import StrEnum
from typing import Any

from embryo_core.storage.workspace import Workspace


class Preference(StrEnum):
    PROFILE = "profile"
    """For each topic, what the lab writes and what that means."""
    UPLOAD = "upload"
    TIERS = "tiers"
    THRESHOLDS = "thresholds"
    SWITCHED_OFF = "switched_off"
    """The names of models."""
    LETTERHEAD = "letterhead"
    SIMULATED = "simulated"
    """Whether this is the demo's workspace."""
    DEMO_BUILT = "built"
    DEMO_STEPS = "demo_steps"
    ERASURE_PENDING = "erasure_pending"
    DAILY_BACKUPS = "daily_backups"
    """Their folder."""
    LAST_BACKUP = "last_backup"
    UNFINISHED_BACKUP = "unfinished_backup"
    """The file that one is writing, which is deleted if it is killed."""
    BACKED_UP_AT = "backed_up_at"
    """Only in a backup."""


def get(workspace: Workspace, name: Preference, default: Any = None) -> Any:
    stored = workspace.value("SELECT value FROM preferences WHERE name = ?", name)
    return default if stored is None else json.loads(stored)


def put(workspace: Workspace, name: Preference, value: Any) -> None:
    workspace.db.execute("REPLACE INTO preferences VALUES (?, ?)", (name, json.dumps(value)))
