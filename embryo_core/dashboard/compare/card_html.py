"""One embryo's card."""

from embryo_core.dashboard import pictures
from embryo_core.dashboard.text import tag
from embryo_core.reports.card_wording import Card

PICTURE_SIDE = 300


def as_html(card: Card, source: str | None, buttons: str = "") -> str:
    """`source` is its picture's, and `buttons` are HTML."""
    result = card.result
    kind = "ec-first" if result.is_clearly_first else "" if result.rank else "ec-out"
    chips = "".join(tag(chip.text, f"ec-chip ec-{chip.tone}", "span") for chip in card.chips)
    remarks = "".join(tag(remark, "ec-remark") for remark in card.remarks)
    return (
        f'<article class="ec-card {kind}">{pictures.image(source, "ec-picture")}'
        f'{tag(card.badge, "ec-rank")}<div class="ec-body"><div class="ec-line">'
        f"{tag(card.name, 'ec-name')}{tag(card.number, 'ec-score')}</div>"
        f'{tag(card.number_is, "ec-number-is")}<div class="ec-chips">{chips}</div>{remarks}</div>'
        f"{buttons}</article>"
    )


def picture_of(card: Card) -> str | None:
    main = card.result.main
    return pictures.uri(main, PICTURE_SIDE) if main else None
