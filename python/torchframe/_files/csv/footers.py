"""What stands below the table."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import pairwise

from torchframe._files.csv.blocks import Block, last_break
from torchframe._files.csv.layout import Layout
from torchframe._files.csv.messages import excerpt
from torchframe._files.csv.sample import Row, split_rows

__all__ = ["drop_footer"]

_MOST_LINES = 12  # of a footer that is found without being told
_TAIL = 1 << 14  # bytes, in which such a footer lies
_TOTALS = {"total", "totals", "grand total", "sum", "summe", "gesamt", "合計", "総計"}


def drop_footer(
    blocks: Iterable[Block], layout: Layout, count: int | None, doubts: list[str]
) -> Iterator[Block]:
    """Without the last `count` lines; or, if that is None, without notes that stand apart."""
    # Each with its lines, or its bytes if none are counted.
    held: deque[tuple[Block, int]] = deque()
    needed = _TAIL if count is None else count + _MOST_LINES
    for block in blocks:
        held.append((block, block.data.size if count is None else block.count_lines()))
        while sum(size for _, size in held) - held[0][1] > needed:
            yield held.popleft()[0]
    if not held:
        return
    last = reduce(Block.followed_by, (block for block, _ in held))
    start = 0 if count else last_break(last.codes[: max(1, last.data.size - _TAIL)])
    tail = bytes(last.part(start)).rstrip(f"\r\n {layout.dialect.sep}".encode())
    if count is None:
        above = _break_before(tail, _MOST_LINES)
        rows, origin = _split(tail[above:], layout), last.part(start + above)
        count = _count_notes(origin, rows, doubts)
        if not count and not layout.quotes_text:
            _note_total(origin, rows, doubts)
    yield last.part(0, start + _break_before(tail, count)) if count else last


def _break_before(content: bytes, count: int) -> int:
    """The line break before the last so many lines."""
    return len(content.rsplit(b"\n", count)[0])


def _split(lines: bytes, layout: Layout) -> list[Row]:
    """No rows, if a footer could not be told from one, or these lines may be part of a cell."""
    rows = split_rows(lines.decode(errors="replace") + "\n", 0, layout.dialect)
    bare = "".join(cell for row in rows for cell in row.cells_that_are(quoted=False))
    return [] if len(layout.names) == 1 or (layout.dialect.quote or "\0") in bare else rows


def _count_notes(origin: Block, rows: list[Row], doubts: list[str]) -> int:
    """The lines of single cells that an empty row parts from the table."""
    for above, row in reversed(list(pairwise(rows))):
        if row.n_filled != 1 or not row.cells[0] or row.figures[0] or "\n" in row.text:
            break
        if row.after_gap and above.n_filled > 1:
            count = rows[-1].line + 1 - row.line
            doubts.append(
                f"{origin.place(row.line)}: {excerpt(row.text)} was taken for a footer, and left "
                f"out; skipfooter={count} confirms that, and skipfooter=0 keeps it"
            )
            return count
    return 0


def _note_total(origin: Block, rows: list[Row], doubts: list[str]) -> None:
    totals = [row for row in rows if row.cells[0].lower().rstrip(":") in _TOTALS]
    if len(rows) > 1 and totals == rows[-1:]:
        doubts.append(
            f"{origin.place(rows[-1].line)}: {excerpt(rows[-1].text)} was kept as a row, but "
            "looks like a total; skipfooter=1 leaves it out, and skipfooter=0 confirms it"
        )
