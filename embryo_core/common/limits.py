"""The largest input that is accepted. docs/formats.md lists these for users."""

MEGABYTE = 1_000_000

PICTURE_BYTES = 200 * MEGABYTE
PICTURE_PIXELS = 64_000_000

VIDEO_BYTES = 8_000 * MEGABYTE
# In one time-lapse.
FRAMES = 10_000
# In an incubator's database. One that is uploaded, or is in an archive, is read into memory.
DISH_PICTURES = 1_000_000
LOADED_DATABASE_BYTES = 2_000 * MEGABYTE

SHEET_BYTES = 50 * MEGABYTE
# An xlsx workbook is an archive. This is for what it holds.
SHEET_UNPACKED_BYTES = 250 * MEGABYTE
SHEET_ROWS = 250_000
SHEET_COLUMNS = 500
SHEET_CELLS = 20_000_000
# In characters.
ID_LENGTH = 200

ARCHIVE_ENTRIES = 3_000_000
# An archive may hold archives, but those may not.
ARCHIVE_DEPTH = 2
# Pictures hardly compress, so an archive that swells this much holds something else.
ARCHIVE_SWELLING = 200
# An archive inside another is read into memory.
INNER_ARCHIVE_BYTES = 1_000 * MEGABYTE

BUNDLE_BYTES = 1_000 * MEGABYTE
