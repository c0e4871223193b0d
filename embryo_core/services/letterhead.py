"""What heads the clinic's print-outs. It is in the database, so backups hold it."""

import io
from base64 import b64decode, b64encode
from dataclasses import dataclass, replace
from enum import StrEnum

from PIL import Image, ImageOps

from embryo_core.common.errors import UserError
from embryo_core.common.limits import MEGABYTE
from embryo_core.intake.media.pictures import DAMAGE
from embryo_core.intake.media.pixels import DEEP_MODES, to_pixels
from embryo_core.records.roles import Right, User
from embryo_core.services.access import Action, log, require
from embryo_core.storage import preferences
from embryo_core.storage.preferences import Preference
from embryo_core.storage.workspace import Workspace

# In characters.
LONGEST_LINE = 120
MOST_ADDRESS_LINES = 5
LOGO_MEGABYTES = 5
LOGO_PIXELS = 25_000_000
# Enough for 300 dots an inch at the size that it is printed.
LOGO_KEPT_AT = (600, 240)


class PaperSize(StrEnum):
    A4 = "A4"
    LETTER = "Letter"


@dataclass(frozen=True)
class Letterhead:
    clinic: str = ""
    address: str = ""
    """Of several lines."""
    paper: PaperSize = PaperSize.A4
    logo: bytes = b""
    """A PNG."""


def letterhead_of(workspace: Workspace) -> Letterhead:
    stored = preferences.get(workspace, Preference.LETTERHEAD)
    if stored is None:
        return Letterhead()
    paper, logo = PaperSize(stored["paper"]), b64decode(stored["logo"])
    return Letterhead(stored["clinic"], stored["address"], paper, logo)


def set_letterhead(
    workspace: Workspace,
    user: User,
    clinic: str,
    address: str,
    paper: PaperSize,
    new_logo: bytes | None = None,
) -> None:
    """Without a `new_logo`, the one that is there stays."""
    require(user, Right.ADMINISTER)
    clinic = " ".join(clinic.split())
    lines = [" ".join(line.split()) for line in address.splitlines() if line.strip()]
    if len(lines) > MOST_ADDRESS_LINES:
        raise UserError(
            f"The address has {MOST_ADDRESS_LINES} lines at most, and not {len(lines)}."
        )
    if max(map(len, [clinic, *lines])) > LONGEST_LINE:
        raise UserError(f"The name and each line have {LONGEST_LINE} characters at most.")
    logo = b"" if new_logo is None else _as_logo(new_logo)
    with workspace.writing():
        kept_logo = logo or letterhead_of(workspace).logo
        _store(workspace, Letterhead(clinic, "\n".join(lines), paper, kept_logo))
        log(workspace, user, Action.EDITED, "letterhead, with a new logo" if logo else "letterhead")


def remove_logo(workspace: Workspace, user: User) -> None:
    require(user, Right.ADMINISTER)
    with workspace.writing():
        letterhead = letterhead_of(workspace)
        if letterhead.logo:
            _store(workspace, replace(letterhead, logo=b""))
            log(workspace, user, Action.EDITED, "letterhead: logo removed")


def _store(workspace: Workspace, letterhead: Letterhead) -> None:
    stored = {
        "clinic": letterhead.clinic,
        "address": letterhead.address,
        "paper": letterhead.paper,
        "logo": b64encode(letterhead.logo).decode(),
    }
    preferences.put(workspace, Preference.LETTERHEAD, stored)


def _as_logo(upload: bytes) -> bytes:
    """Its pixels alone, small and on white, so that nothing else in the file reaches a report."""
    if len(upload) > LOGO_MEGABYTES * MEGABYTE:
        raise UserError(f"The logo is larger than {LOGO_MEGABYTES} MB. Nothing was saved.")
    too_large = f"The logo has over {LOGO_PIXELS:,} pixels. Nothing was saved."
    try:
        opened = Image.open(io.BytesIO(upload), formats=("PNG", "JPEG"))
        if opened.width * opened.height > LOGO_PIXELS:
            raise UserError(too_large)
        upright = ImageOps.exif_transpose(opened)
        if upright.mode.startswith(DEEP_MODES):
            upright = Image.fromarray(to_pixels(upright, side=None))
        image = upright.convert("RGBA")
    except Image.DecompressionBombError as error:
        raise UserError(too_large) from error
    except DAMAGE as error:
        raise UserError("The logo is not a readable PNG or JPEG. Nothing was saved.") from error
    image.thumbnail(LOGO_KEPT_AT)
    on_white = Image.new("RGB", image.size, "white")
    on_white.paste(image, mask=image)
    png = io.BytesIO()
    on_white.save(png, "PNG")
    return png.getvalue()
