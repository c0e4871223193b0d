"""What a page has to say of its figures."""

from typing import NamedTuple


class Finding(NamedTuple):
    text: str
    is_warning: bool = False
