"""Draws docs/performance.svg from the tables of performance.md: `python tests/support/chart.py`.

Each row that has a ratio and a target is drawn. A blank cell repeats the one above it.
"""

import math
import re
from html import escape
from pathlib import Path
from typing import NamedTuple

PAGE = Path(__file__).resolve().parents[2] / "docs" / "performance.md"
CHART = PAGE.with_suffix(".svg")

LABELS, PLOT, MARGIN, ROW = 450, 450, 50, 16  # pixels
LEAST, MOST = 0.3, 20_000
MET, MISSED, FAINT = "#1f6fb2", "#d1495b", "#ddd"


class Figure(NamedTuple):
    label: str
    ratio: str
    target: str


def number(text):
    return float(text.replace(",", ""))


def figures(page):
    """By the heading that they are under."""
    found, heading, names, above = {}, "", [], {}
    for line in page.splitlines():
        cells = [re.sub(r"[`*]", "", cell).strip() for cell in line.split("|")[1:-1]]
        if line.startswith("#"):
            heading = line.lstrip("# ")
        if not cells or not names:
            names, above = cells, {}
        elif {"Work", "Peer", "Ratio", "Target"} <= set(names) and "---" not in cells:
            row = dict(zip(names, cells, strict=True))
            above |= {name: cell for name, cell in row.items() if cell}
            if row["Target"]:
                label = f"{above['Work']} · {above['Peer']}"
                found.setdefault(heading, []).append(Figure(label, row["Ratio"], row["Target"]))
    return found


def x_of(ratio):
    return round(LABELS + PLOT * math.log(ratio / LEAST) / math.log(MOST / LEAST), 1)


def text(x, y, words, anchor="start", style=""):
    return f'<text x="{x}" y="{y + 4}" text-anchor="{anchor}"{style}>{escape(words)}</text>'


def stroke(x1, y1, x2, y2, colour, width=1):
    return f'<path d="M{x1} {y1}L{x2} {y2}" stroke="{colour}" stroke-width="{width}"/>'


def draw_figure(figure, y):
    ratio, target = number(figure.ratio), number(figure.target)
    x, mark, colour = x_of(ratio), x_of(target), MET if ratio >= target else MISSED
    yield text(LABELS - 8, y, figure.label, "end")
    yield stroke(x_of(1), y, x, y, colour, 9)
    yield stroke(mark, y - 7, mark, y + 7, "#000", 2)
    yield text(max(x, mark, x_of(1)) + 5, y, figure.ratio, style=f' fill="{colour}"')


def draw(page):
    marks, y = [], 3 * ROW
    for heading, rows in figures(page).items():
        marks.append(text(LABELS - 8, y := y + ROW + 4, heading, "end", ' font-weight="bold"'))
        for figure in rows:
            marks += draw_figure(figure, y := y + ROW)
    width, height = LABELS + PLOT + MARGIN, y + ROW
    title = "The peer's time over ours. A black mark is the target, and red falls short of it."
    axes = [text(width - 8, ROW, title, "end")]
    for ratio in (10**power for power in range(5)):
        axes.append(text(x_of(ratio), 2 * ROW + 8, f"{ratio:,}", "middle"))
        axes.append(stroke(x_of(ratio), 3 * ROW, x_of(ratio), height, FAINT))
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
        f'font-family="sans-serif" font-size="11">\n<rect width="100%" height="100%" fill="#fff"/>'
    )
    return "\n".join([opening, *axes, *marks, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(draw(PAGE.read_text("utf-8")), "utf-8")
