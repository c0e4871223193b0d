import pytest
from hypothesis import given
from hypothesis import strategies as st

from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.columns import COLUMNS

NEARLY_VALUES = st.text("0123456789.,-/<+ ABabeEyn:²٣", max_size=12)


@pytest.mark.parametrize(
    ("column", "cell", "facts"),
    [
        ("gardner", "4aa", {"expansion": "4", "icm": "A", "te": "A"}),
        ("gardner", "4 AB", {"expansion": "4", "icm": "A", "te": "B"}),
        ("gardner", "4A-B+", {"expansion": "4", "icm": "A-", "te": "B+"}),
        ("gardner", "1-2", {"expansion": "1-2"}),
        ("icm", "B-/C", {"icm": "B-/C"}),
        ("amh_pmol_l", "14,28", {"amh_ng_ml": 2}),
        ("amh_ng_ml", "<0.1", {"amh_ng_ml": 0.05}),
        ("pgt", "No result", {"pgt": "no_result"}),
        ("pgt", "Low-level mosaic", {"pgt": "mosaic", "pgt_detail": "low"}),
        ("pgt", "47,XX,+21", {"pgt": "aneuploid"}),
        ("pgt", "Euploid, PGT-M affected", {"pgt": "affected"}),
        ("pronuclei", "2PN", {"pronuclei": 2}),
        ("pronuclei", "2,1 PN", {"pronuclei": 2.1}),
        ("pronuclei", ">2PN", {"pronuclei": 3}),
        ("pronuclei", "2PN/2PB", {"pronuclei": 2}),
        ("gardner", "Bl 5AA (D6)", {"expansion": "5", "icm": "A", "te": "A", "day": 6}),
        ("gardner", "Hatched blastocyst", {"expansion": "6"}),
        ("gardner", "3/2/1", {"expansion": "3", "icm": "B", "te": "A"}),
        ("gardner", "fair", {"quality": "fair"}),
        ("te", "Poor", {"te": "C"}),
        ("iets", "7/2", {"iets_stage": 7, "iets": 2}),
        ("gardner", "Expanded blastocyst 4АВ", {"expansion": "4", "icm": "A", "te": "B"}),
        ("gardner", "3B/C", {"expansion": "3", "icm": "B", "te": "C"}),
        ("fate", "Frozen D5", {"fate": "frozen"}),
        ("fate", "Discarded - arrested", {"fate": "discarded"}),
        ("pgt_m", "Carrier (maternal)", {"pgt_m": "carrier"}),
        ("day", "D5", {"day": 5}),
        ("live_birth", "TRUE", {"live_birth": "yes"}),
        ("live_birth", "0.0", {"live_birth": "no"}),
        ("live_birth", "pending", {}),
        ("live_birth", "N/A", {}),
    ],
)
def test_a_cell_is_read_as_people_write_it(column, cell, facts):
    assert read_cell(column, cell) == facts


@given(st.sampled_from(list(COLUMNS)), NEARLY_VALUES | st.text(max_size=8))
def test_any_cell_gives_a_value_in_range_or_a_reason(column, text):
    try:
        facts = read_cell(column, text)
    except ValueError as error:
        assert str(error).startswith(("is ", "looks ", "could "))
    else:
        for name, value in facts.items():
            assert isinstance(value, str) or COLUMNS[name].low <= value <= COLUMNS[name].high
