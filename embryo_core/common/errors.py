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
