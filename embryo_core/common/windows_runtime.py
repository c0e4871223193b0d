"""ONNX Runtime and PyTorch need Microsoft's C++ libraries, which Windows and Python lack."""

import ctypes
from collections.abc import Iterable

from embryo_core.common.errors import UserError

# Those that the pinned wheels link to, and do not bring along.
LIBRARIES = (
    "msvcp140.dll",
    "msvcp140_1.dll",
    "msvcp140_atomic_wait.dll",
    "vcruntime140_1.dll",
    "vcruntime140_threads.dll",
)
INSTALLER = "https://aka.ms/vc14/vc_redist.x64.exe"


def require(libraries: Iterable[str] = LIBRARIES) -> None:
    """Windows itself says only "DLL load failed", and not which."""
    for library in libraries:
        try:
            ctypes.CDLL(library)
        except OSError as error:
            raise UserError(
                f"The Microsoft Visual C++ Redistributable is missing or too old: {library}"
                f" cannot be loaded. Install it from {INSTALLER}, and start again."
            ) from error
