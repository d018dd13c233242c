"""Both sides of each idiom in docs/from-pandas.md give the same values."""

import re

import pytest

import torchframe as ta
from support import pages

pd = pytest.importorskip("pandas")

PAGE = pages.ROOT / "docs" / "from-pandas.md"
TEXT = PAGE.read_text(encoding="utf-8")
TABLES = re.findall(r"(?m)^\| \w+ \| pandas \|.*\n.*\n((?:\|.*\n)+)", TEXT)
IDIOMS = [row.strip("| ").split(" | ") for table in TABLES for row in table.splitlines()]


@pytest.fixture(scope="module")
def scope():
    exec(pages.examples(PAGE)[0].code, names := {})
    return names


def theirs(value):
    if isinstance(value, pd.DataFrame):
        return {name: theirs(column) for name, column in value.items()}
    if isinstance(value, pd.Series):
        return [None if pd.isna(item) else item for item in value]
    return value


def ours(value):
    if isinstance(value, ta.DataFrame):
        return value.to_pydict()
    return value.to_pylist() if isinstance(value, ta.Column) else value


def test_both_tables_are_found():
    assert len(TABLES) == 2


@pytest.mark.parametrize(("subject", "left", "right"), IDIOMS, ids=[row[0] for row in IDIOMS])
def test_an_idiom(scope, subject, left, right):
    assert ours(eval(right.strip("`"), scope)) == theirs(eval(left.strip("`"), scope))
