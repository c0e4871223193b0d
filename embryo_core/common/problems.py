"""Sentences on what was left out, for a reader that also needs to know what they are about."""


class FileProblem(str):
    """Why one file was left out.

    >>> FileProblem("a.jpg is broken.", "a.jpg").file_name
    'a.jpg'
    """

    __slots__ = ("file_name",)
    file_name: str

    def __new__(cls, text: str, file_name: str = "") -> "FileProblem":
        problem = super().__new__(cls, text)
        problem.file_name = file_name
        return problem


class MissingPictures(str):
    """Rows were stored without the pictures that they name."""

    __slots__ = ()
