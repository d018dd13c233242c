"""A correlation matrix as a heat map. It is a plain table, as notebooks may strip anything more."""

import math

from torchframe import dtypes as dt
from torchframe._core import DataFrame
from torchframe._display import ends, fit, html_text

__all__ = ["draw"]

_MOST_SHOWN = 100
_MOST_WITH_FIGURES = 20
_POSITIVE, _NEGATIVE = (8, 69, 148), (178, 24, 43)  # at 1 and -1; both fade to white
_MISSING = "#bbb"


def draw(frame: DataFrame) -> str | None:
    """None unless the rows are labelled with the columns' names, and hold floats from -1 to 1."""
    names, labels = frame.columns, frame.index
    if labels is None or not names or len(names) != len(frame) or labels.dtype != dt.string:
        return None
    if labels.to_pylist() != names or set(frame.dtypes.values()) != {dt.float64}:
        return None
    values = frame.to_numpy(fill=math.nan)
    if (abs(values) > 1).any():
        return None

    shown = [i for i in ends(len(names), _MOST_SHOWN) if i is not None]
    figures = len(shown) <= _MOST_WITH_FIGURES
    size = "" if figures else "font-size: 10px; line-height: 1.2; "
    header = f"{size}white-space: pre; padding: 0 4px"
    head = "".join(
        f'<th style="{size}padding: 4px 0; vertical-align: bottom; text-align: center">'
        '<span style="display: inline-block; writing-mode: vertical-rl; rotate: 180deg; '
        f'text-orientation: sideways; white-space: pre">{html_text(fit(names[j]))}</span></th>'
        for j in shown
    )
    body = "".join(
        f'<tr><th style="{header}; text-align: right">{html_text(fit(names[i]))}</th>'
        f"{''.join(_cell(value, figures) for value in values[i, shown].tolist())}</tr>\n"
        for i in shown
    )
    steps = range(-4 if (values < 0).any() else 0, 5)
    legend = "".join(
        f'<span style="{_colours(step / 4)}; padding: 2px 8px">{step / 4:g}</span>'
        for step in steps
    )
    cut = len(names) - len(shown)
    note = f" {len(names)} columns; the middle {cut} are not shown" if cut else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore">\n'
        '<table style="border-collapse: collapse; table-layout: auto">\n'
        f"<thead><tr><th></th>{head}</tr></thead>\n<tbody>\n{body}</tbody>\n</table>\n"
        f"<p>{legend}{note}</p>\n</div>"
    )


def _cell(value: float, figures: bool) -> str:
    missing = math.isnan(value)
    title = "missing" if missing else f"{value:.4f}"
    if not figures:
        return (
            f'<td title="{title}" style="background-color: {_shade(value)}; padding: 0 6px"></td>'
        )
    style = f"{_colours(value)}; padding: 6px; text-align: right"
    return f'<td title="{title}" style="{style}">{"" if missing else f"{value:z.2f}"}</td>'


def _colours(value: float) -> str:
    return f"background-color: {_shade(value)}; color: {'#fff' if abs(value) > 0.65 else '#000'}"


def _shade(value: float) -> str:
    if math.isnan(value):
        return _MISSING
    full = _POSITIVE if value > 0 else _NEGATIVE
    return "#" + bytes(round(255 + (part - 255) * abs(value)) for part in full).hex()
