from embryo_core.records.time_lapse import direct_cleavage_hours


def test_direct_cleavage_is_under_five_hours():
    assert direct_cleavage_hours({"t2": 25, "t3": 29.5}, None) == 4.5
    assert direct_cleavage_hours({"t2": 25, "t3": 30}, None) is None
