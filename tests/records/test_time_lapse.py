from embryo_core.records.embryo import Embryo, Key
from embryo_core.records.timings import direct_cleavage_hours


def test_direct_cleavage_is_under_five_hours():
    assert direct_cleavage_hours(Embryo(Key(), facts={"t2": 25, "t3": 29.5})) == 4.5
    assert direct_cleavage_hours(Embryo(Key(), facts={"t2": 25, "t3": 30})) is None
