from xml.etree import ElementTree

import pytest
from wcwidth import wcswidth

import torchframe as ta
from support.samples import DTYPES, sample
from torchframe import dtypes as dt


@pytest.fixture(autouse=True)
def terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


def test_the_text_form():
    df = ta.DataFrame({"Japanese": [60, 40], "Math": [90, 10], "English": [70, 20]})
    assert repr(df).split("\n") == [
        "  index    Japanese    Math    English",
        "-------  ----------  ------  ---------",
        "      0          60      90         70",
        "      1          40      10         20",
        "dtype: Struct([Field('Japanese', int64), Field('Math', int64), Field('English', int64)]), "
        "count: 2, null_count: 0",
    ]


def test_a_column():
    assert str(ta.Column([0.1, None], dt.float32)).split("\n") == [
        "  index    value",
        "-------  -------",
        "      0      0.1",
        "      1     None",
        "dtype: float32, count: 2, null_count: 1",
    ]


def test_wide_characters_line_up():
    df = ta.DataFrame(
        {"名前": ["佐藤", "e\u0301", "🙂"], "a": ["語" * 99, "", None], "国語": [1, 2, 3]}
    )
    lines = repr(df.set_index("名前")).split("\n")[:-1]
    assert lines[0].startswith("名前")
    assert len(set(map(wcswidth, lines))) == 1
    assert "語" * 18 + "... " in lines[2]


def test_control_characters_are_spelled_out():
    text = repr(ta.DataFrame({"a\nb": ["\x1b[2J\r\t\u202e\x85"]}, index=["\0"]))
    assert all(line.isprintable() for line in text.split("\n"))
    assert text.split("\n")[2].split() == [r"\x00", r"\x1b[2J\r\t\u202e\x85"]


def test_long_and_wide_frames_are_cut():
    *table, footer = repr(ta.DataFrame({f"c{i}": range(1000) for i in range(500)})).split("\n")
    assert len(table) == 23
    assert 70 < max(map(len, table)) <= 80
    assert (table[0].split()[1], table[0].split()[-1]) == ("c0", "c499")
    assert [table[i].split()[0] for i in (11, 12, 13, 22)] == ["9", "...", "990", "999"]
    assert "..." in table[0] and len(footer) < 300
    assert footer.endswith("Field('c499', int64)]), count: 1000, null_count: 0")


def test_empty_frames():
    assert repr(ta.DataFrame()) == "  index\n-------\ndtype: Struct([]), count: 0, null_count: 0"
    assert repr(ta.DataFrame({"a": []})).startswith("  index  a\n-------  ---\ndtype")


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_every_type_takes_one_line_a_row(dtype):
    column = ta.Column(sample(dtype, 9), dtype)
    df = ta.DataFrame({"a": column}, index=column)
    assert len(repr(df).splitlines()) == len(repr(column).splitlines()) == 12
    assert len(ElementTree.fromstring(df._repr_html_()).findall(".//tr")) == 10


def test_html_keeps_text_as_text():
    text = "<b a='\"'>&amp;$x$</b>"
    df = ta.DataFrame({text: [text], "<i>": [text]}).set_index("<i>")
    page = ElementTree.fromstring(df._repr_html_())
    assert not page.findall(".//b") and not page.findall(".//i")
    cells = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert cells == [["<i>", text], [text, text]]
    assert "$x$" not in df._repr_html_()
