import pytest

from embryo_core.intake.sheets.cells import read_cell
from embryo_core.records.genetics import pgt_a

MEANT = {
    "euploid": [
        "Euploid female",
        "NORMAL, Male",
        "Euploid (XX)",
        "Euploid - male",
        "46, XY",
        "46XX",
        "Euploid - XX",
        "Euploid - 46,XY",
        "No aneuploidy detected",
        "No abnormalities detected.",
        "Negative for aneuploidy",
        "Euploid, no mosaicism",
        "Euploid (non-mosaic)",
        "Euploïde",
        "seq (X,1-22)x2",
        "arr(1-22)x2,(X,Y)x1",
        "Normal/Balanced",
        "seq[GRCh37] (1-22,X)x2",
    ],
    "aneuploid": [
        "Trisomy 21, mosaic monosomy 4",
        "Abnormal: +16, -9 (mosaic)",
        "47,XY,+18; mosaic del(5p)",
        "+21 and low mosaic -4",
        "Non-mosaic trisomy 13",
        "Complex aneuploid",
        "Segmental aneuploid",
        "Aneuploid: +21 (MitoScore 23.1)",
        "-22",
        "+7,-15,+21",
        "45,X",
        "45,XX,-22",
        "69,XXY",
        "46,XY,del(5)(p15)",
        "46,XX,+21,-22",
        "dup(8)(q21.1-qter)",
        "Haploid",
        "arr[hg19](21)x3",
        "T21",
        "Aneuploid - +21",
        "Aneuploide complejo",
        "sseq (21)x3",
        "Monosomy X",
    ],
    "mosaic": [
        "Mosaic",
        "Mosaic aneuploid",
        "Mosaic (+5, -7)",
        "mos +16",
        "mos 47,XX,+21/46,XX",
        "Whole chromosome mosaic",
        "46,XX; mosaic +4",
        "(21)x2~3",
    ],
    "low_mosaic": [
        "Low mosaic",
        "low_mosaic",
        "Mosaic (low)",
        "Low mosaic aneuploid: +5, -7",
        "Mosaic (30-40%)",
        "Mosaico de bajo grado",
        "Mosaic trisomy 5 (30%)",
    ],
    "high_mosaic": ["High-level mosaic -16", "Mosaic 60%", "Low mosaic +5, high mosaic -7"],
    "segmental_mosaic": ["Segmental mosaic", "Mosaic del(5p)", "Low mosaic dup(1)(q21)"],
    "no_result": ["No DNA detected", "Non-informative", "Insufficient DNA", "no_result", "No call"],
    "pending": ["Pending", "Awaiting results", "Result pending"],
    "untested": ["Not tested", "No biopsy", "n/a", "-"],
    "affected": ["Affected", "Euploid, PGT-M affected"],
}
UNCERTAIN = [
    "Trisomy 21, mosaic",
    "Mosaic monosomy 4, trisomy 21",
    "Mosaic +16 -9",
    "Mosaic: monosomy 4, trisomy 21",
    "Low mosaic: +5, aneuploid",
    "Aneuploid/mosaic",
    "Aneuploid mosaic",
    "Euploid/mosaic",
    "Euploid, +21",
    "Not euploid",
    "Non-euploid",
    "No mosaicism",
    "No trisomy 21",
    "Euploid?",
    "?",
    "unknown",
    "Possibly euploid",
    "Mosaic 90%",
    "Negative",
    "Positive",
    "0",
    "-1",
    "XX",
    "Low",
    "46,XX,t(11;22)",
    "46,XXY?",
    "Euploid, rebiopsy",
    "Euploid, pending",
    "Abnormal: mosaic +16",
    "PGT-M pending",
    "PGT-M normal",
    "46,XX/46,XY",
    "Mosaic triploid",
    "Mosaic +5 (aneuploid)",
    "Aneuploid: none",
    "Aneuploid: pending",
]


@pytest.mark.parametrize(
    ("report", "result"), [(report, result) for result in MEANT for report in MEANT[result]]
)
def test_a_plain_report_is_read(report, result):
    assert pgt_a(read_cell("pgt", report)) == result


@pytest.mark.parametrize("report", UNCERTAIN)
def test_a_mixed_or_negated_report_is_not_guessed_at(report):
    with pytest.raises(ValueError, match="for certain"):
        read_cell("pgt", report)


def test_a_report_may_give_pgt_m_too():
    assert read_cell("pgt", "Euploid, carrier") == {"pgt": "euploid", "pgt_m": "carrier"}
