"""Intake goes by names, so these tests need no pixels."""

from tests.helpers import batch_of


def batch_named(names, sheet=None):
    """A batch of empty files with these names, and a sheet with this text."""
    return batch_of(dict.fromkeys(names, b""), sheet)


def files_by_key(batch):
    """Each embryo's files, under "patient|cycle|embryo". An ambiguous batch raises."""
    return {
        "|".join(embryo.key): [picture.file.name for picture in embryo.pictures]
        for embryo in batch.settled().embryos
    }
