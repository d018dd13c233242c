"""sample, shuffle and random_split."""

import math
import os
from collections.abc import Iterable
from itertools import accumulate, pairwise

from torchframe._arguments import as_flag, as_real, as_whole, misfit
from torchframe._core import Column, DataFrame, draw_rows
from torchframe._methods import method
from torchframe._parts import on_rows
from torchframe._types import Data

__all__: list[str] = []


@method(DataFrame, Column)
def sample(
    self: Data,
    n: int | None = None,
    *,
    frac: float | None = None,
    replace: bool = False,
    seed: int | None = None,
) -> Data:
    """`n` rows, or the fraction `frac` of them, drawn at random and in random order.

    With `replace`, a row may be drawn again. The same `seed` and length give the same positions.
    """
    if n is not None and frac is not None:
        raise TypeError("sample() takes n or frac=, not both")
    if isinstance(n, float):
        raise TypeError(f"n must be an int, not float; for a fraction, write frac={n}")
    if frac is not None and as_real("frac", frac) < 0:
        raise ValueError(f"frac cannot be negative, as {frac} is")
    if frac is not None:
        n = round(as_real("frac", frac) * len(self))
    count, replace = as_whole("n", 1 if n is None else n), as_flag("replace", replace)
    if count > len(self) and not (replace and len(self)):
        remedy = "; with replace=True, rows may repeat" if len(self) else ""
        raise ValueError(f"cannot sample {count} of {len(self)} rows{remedy}")
    key = int.from_bytes(os.urandom(8)) if seed is None else as_whole("seed", seed, bits=64)
    return on_rows(self, lambda frame: draw_rows(frame, count, replace, key))


@method(DataFrame, Column)
def shuffle(self: Data, *, seed: int | None = None) -> Data:
    """All the rows in random order. The same `seed` and length give the same order."""
    return sample(self, len(self), seed=seed)


@method(DataFrame, Column)
def random_split(self: Data, fractions: Iterable[float], *, seed: int | None = None) -> list[Data]:
    """The shuffled rows, cut into a part for each of `fractions`, which sum to 1."""
    if not isinstance(fractions, Iterable):
        raise misfit("fractions", "a list such as [0.8, 0.2]", fractions)
    shares = [as_real("a fraction", fraction) for fraction in fractions]
    if any(share < 0 for share in shares) or not math.isclose(sum(shares), 1, rel_tol=1e-6):
        raise ValueError(f"fractions must sum to 1, with none negative, but they are {shares}")
    sums = list(accumulate(shares, initial=0))
    cuts = [round(so_far / sums[-1] * len(self)) for so_far in sums]
    shuffled = shuffle(self, seed=seed)
    return [shuffled[start:stop] for start, stop in pairwise(cuts)]
