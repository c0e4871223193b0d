"""Errors whose message is written for the user."""


class UserError(Exception):
    """Something that the user can put right. The message says what, and how."""


class UnusablePictureError(UserError):
    """A picture that gets no score. The message is the reason shown in its place."""
