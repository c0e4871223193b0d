"""The array type used throughout."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
"""Of any shape and number type. Docstrings give the shape in brackets: [height, width]."""
