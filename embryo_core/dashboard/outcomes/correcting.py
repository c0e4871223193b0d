"""Correct a transfer's date or size, or any stage of its outcome."""

from embryo_core.dashboard import cohort_widgets, facts_form, text
from embryo_core.dashboard.dialogs import Dialog
from embryo_core.records.transfer import STAGES
from embryo_core.reports import outcome_wording
from embryo_core.services.outcomes import Listed

COLUMNS = ("transfer_date", "transfer_type", "embryos_transferred", *STAGES)


def begin(listed: Listed) -> None:
    def draw(dialog: Dialog) -> None:
        cohort_widgets.whose(listed.cohorts)
        text.say(outcome_wording.transferred(listed.transfer, listed.embryos))
        save = facts_form.fields(dialog.visit, listed.embryos[0], COLUMNS, dialog.key)
        dialog.buttons("Save", save, "Corrected. What it was before is kept under History.")

    Dialog.open("Correct a transfer", draw)
