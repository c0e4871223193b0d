"""The facts of an embryo that scoring may use."""

from embryo_core.intake.matching.names import read_name
from embryo_core.records.columns import Facts, Value
from embryo_core.records.embryo import Embryo
from embryo_core.records.grades import has_blastocyst_grade


def given_facts(embryo: Embryo) -> Facts:
    """Without a grade that stands in a picture's path. That is a label to test models by."""
    if "quality" not in embryo.facts and not has_blastocyst_grade(embryo.facts):
        return embryo.facts
    labels: set[tuple[str, Value]] = set()
    for picture in embryo.pictures:
        labels.update(read_name(picture.file).facts.items())
    return {name: fact for name, fact in embryo.facts.items() if (name, fact) not in labels}
