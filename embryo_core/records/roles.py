"""Who may do what."""

from dataclasses import dataclass
from enum import StrEnum


class Role(StrEnum):
    EMBRYOLOGIST = "embryologist"
    CLINICIAN = "clinician"
    RESEARCHER = "researcher"
    ADMIN = "admin"


class Right(StrEnum):
    """Each value completes "Your role may not ..."."""

    SEE_PATIENTS = "see patients"
    IMPORT = "upload or correct pictures"
    EDIT = "edit an embryo's details"
    DECIDE = "freeze or discard embryos"
    TRANSFER = "record a transfer"
    RESEARCH = "train, evaluate or activate models"
    ADMINISTER = "administer the workspace"


RIGHTS = {
    Role.EMBRYOLOGIST: {Right.SEE_PATIENTS, Right.IMPORT, Right.EDIT, Right.DECIDE},
    Role.CLINICIAN: {Right.SEE_PATIENTS, Right.EDIT, Right.DECIDE, Right.TRANSFER},
    Role.RESEARCHER: {Right.RESEARCH},
    Role.ADMIN: set(Right),
}


@dataclass(frozen=True)
class User:
    """Who is asking. Every service that needs a right is given one, and none has a default."""

    name: str
    role: Role

    def may(self, right: Right) -> bool:
        return right in RIGHTS[self.role]


# Whoever can read the workspace's files: the command line, Python, or a dashboard with no accounts.
OWNER = User("this computer", Role.ADMIN)
