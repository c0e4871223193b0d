"""Tell of any error without its own text, which may quote a patient's data."""

import errno
import logging
import traceback

from embryo_core.common.errors import DamagedDatabaseError, UserError

DISK_FULL = {
    *(errno.ENOSPC, errno.EFBIG, errno.EDQUOT),
    *("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"),
}
DAMAGE = ("SQLITE_CORRUPT", "SQLITE_NOTADB")
NOT_WRITABLE = ("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_PERM")


def explain(error: BaseException) -> str:
    """The error in words for a user."""
    return _known_cause(error) or f"An unexpected {type(error).__name__} stopped this."


def is_unexpected(error: BaseException) -> bool:
    """Whether it is a fault of ours, and nothing that the user can put right."""
    return _known_cause(error) is None


def is_damage(error: BaseException) -> bool:
    """Whether the database itself is broken, and not the disk around it."""
    return isinstance(error, DamagedDatabaseError) or _sqlite_code(error).startswith(DAMAGE)


def stack_of(error: BaseException) -> str:
    """Where the error and those that led to it were raised: types and lines of code only."""
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return "Raised while handling ".join(
        f"{type(link).__name__}\n{''.join(traceback.format_tb(link.__traceback__))}"
        for link in chain
    )


def _known_cause(error: BaseException) -> str | None:
    if isinstance(error, UserError):
        return str(error)
    code = getattr(error, "errno", None) or _sqlite_code(error)
    if code in DISK_FULL:
        return "The disk is full, so nothing was changed. Free some space and try again."
    if code == "SQLITE_BUSY":
        return "The workspace is busy with a large import. Try again when that has finished."
    if is_damage(error):
        return "The database is damaged. Stop the dashboard, and run `embryo verify`."
    if code == errno.EROFS or _sqlite_code(error).startswith(NOT_WRITABLE):
        return (
            "The disk or folder is read-only, or cannot be opened, so nothing was changed. That is"
            " no sign of damage: make it writable and try again."
        )
    if _sqlite_code(error).startswith("SQLITE_IOERR"):
        return "The disk failed to read or write, so nothing was changed. Is it full, or unplugged?"
    if isinstance(error, OSError):
        return f"A file could not be used: {error.strerror or type(error).__name__}."
    return None


def _sqlite_code(error: BaseException) -> str:
    return str(getattr(error, "sqlite_errorname", ""))


def explain_and_log(error: Exception) -> str:
    """The log gets where it happened but not the error's text, which may quote a patient's data."""
    if not isinstance(error, UserError):
        logging.getLogger(__name__).error("%s", stack_of(error))
    return explain(error)
