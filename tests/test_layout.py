"""Rules about the source that import-linter cannot hold."""

import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions

from tests.helpers import ROOT

SOURCES = [ROOT / "app.py", *ROOT.glob("pages/*.py"), *ROOT.glob("embryo_core/**/*.py")]
STORAGE = ROOT / "embryo_core/storage"
INCUBATOR_READER = ROOT / "embryo_core/intake/media/embryoscope_rows.py"
SQL = re.compile(
    r"\b(SELECT|INSERT|REPLACE INTO|UPDATE|DELETE FROM|PRAGMA|WHERE)\b"
    r"|\.db\.|\.execute|workspace\.(column|value)\(|embryos\.where\("
)


def has_sql(path):
    return bool(SQL.search(path.read_text(encoding="utf-8")))


def imported_packages(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def test_all_sql_is_in_storage():
    assert {path.parent for path in SOURCES if has_sql(path) and path != INCUBATOR_READER} == {
        STORAGE,
        STORAGE / "backups",
    }


def test_every_library_that_is_imported_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = set(map(normalised, project["dependencies"]))
    imported = {package for path in SOURCES for package in imported_packages(path)}
    libraries = imported - sys.stdlib_module_names - {"embryo_core"}
    providers = packages_distributions()
    undeclared = {
        name for name in libraries if declared.isdisjoint(map(normalised, providers[name]))
    }
    assert undeclared == set()
