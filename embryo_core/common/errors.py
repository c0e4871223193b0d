"""Errors whose message is written for the user."""

MISTAKE_STATUS = 2
"""What a process exits with when it has told of one."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""


class UnusablePictureError(UserError):
    """A picture that gets no score. The message is the reason shown in its place."""


class OutdatedError(UserError):
    """What the user saw is no longer what is stored."""

    def __init__(self) -> None:
        super().__init__(
            "Somebody else changed this meanwhile, so nothing was saved. Look again first."
        )


class DamagedDatabaseError(UserError):
    """The database is missing, empty or broken. A full or read-only disk is none of those."""

    def __init__(self, path: object, how: str = "damaged") -> None:
        super().__init__(
            f"{path} is {how}, so nothing was changed. Put the file back, or use"
            " `embryo restore BACKUP --replace`, which sets this workspace aside."
        )
