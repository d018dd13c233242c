"""The chart of the figures is drawn from the page that holds them."""

from xml.etree import ElementTree

from support import chart

TABLE = """
## Sums

| Work | Peer | Ratio | Target |
|---|---|---|---|
| `a < b` | NumPy | 1,200 | 2 |
| | Polars | 3 | |
| | | **0.5** | 1 |
"""


def test_the_chart_is_that_of_the_page():
    drawn = chart.draw(chart.PAGE.read_text("utf-8"))
    assert chart.CHART.read_text("utf-8") == drawn, "run tests/support/chart.py"


def test_the_rows_with_targets_are_drawn():
    rows = [("a < b · NumPy", "1,200", "2"), ("a < b · Polars", "0.5", "1")]
    assert chart.figures(TABLE) == {"Sums": rows}
    colours = {mark.text: mark.get("fill") for mark in ElementTree.fromstring(chart.draw(TABLE))}
    assert (colours["1,200"], colours["0.5"]) == (chart.MET, chart.MISSED)
