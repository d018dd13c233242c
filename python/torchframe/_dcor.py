"""Distance correlation and its kin. The work is done in csrc/dcor."""

import math
import os
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from torchframe import _core
from torchframe._arguments import as_whole
from torchframe._core import DataFrame
from torchframe._first_use import import_part
from torchframe._methods import method
from torchframe._types import Array

__all__ = [
    "DcorTestResult",
    "bcdcor",
    "bcdcov",
    "dcor",
    "dcor_test",
    "dcov",
    "distance_matrix",
    "pdcor",
]

_NanPolicy = Literal["raise", "omit"]
_Device = Literal["cpu", "gpu"]
_Progress = bool | Callable[[float], object] | None
_Result = TypeVar("_Result")


class DcorTestResult(NamedTuple):
    """The outcome of `dcor_test`. A small `pvalue` is evidence of dependence."""

    statistic: float
    pvalue: float


def dcor(
    x: object,
    y: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> float:
    """The distance correlation of two samples, from 0 to 1. A constant sample gives 0.

    `x` and `y` are columns, frames, arrays, tensors or lists, of shape (n,) or (n, d); or, with
    `precomputed=True`, n by n distance matrices. Distances are raised to `exponent`, in (0, 2].
    `nan_policy="omit"` leaves out the rows that have a NaN or a null. `progress` is True for a
    bar, or a function to call with the fraction done. `device="gpu"` moves the O(n²) work there.
    """
    options = (False, exponent, nan_policy, precomputed, device, 0, 0)
    return _run(_core.dcor, (x, y), options, progress)[0]


def dcov(
    x: object,
    y: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> float:
    """The distance covariance of two samples, which is never negative. See `dcor`."""
    options = (False, exponent, nan_policy, precomputed, device, 0, 0)
    return _finite(_run(_core.dcor, (x, y), options, progress)[1])


def bcdcor(
    x: object,
    y: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> float:
    """The bias-corrected distance correlation, from -1 to 1. See `dcor`.

    It is on the scale of `dcor` squared, and scatters about 0 for independent samples.
    """
    options = (True, exponent, nan_policy, precomputed, device, 0, 0)
    return _run(_core.dcor, (x, y), options, progress)[0]


def bcdcov(
    x: object,
    y: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> float:
    """The unbiased estimate of the squared distance covariance. It may be negative. See `dcor`."""
    options = (True, exponent, nan_policy, precomputed, device, 0, 0)
    return _finite(_run(_core.dcor, (x, y), options, progress)[1])


def pdcor(
    x: object,
    y: object,
    z: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> float:
    """The partial distance correlation of `x` and `y` without `z`, on `bcdcor`'s scale.

    It is 0 if `z` leaves nothing of either. See `dcor` for the arguments.
    """
    options = (True, exponent, nan_policy, precomputed, device, 0, 0)
    return _run(_core.dcor, (x, y, z), options, progress)[0]


def dcor_test(
    x: object,
    y: object,
    method: Literal["permutation", "t", "chi2"] = "permutation",
    permutations: int = 999,
    seed: int | None = None,
    z: object = None,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    precomputed: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> DcorTestResult:
    """Test whether `x` and `y` are independent; with `z`, whether their `pdcor` is 0.

    "permutation" is exact for any data. Its statistic is `dcor`, and a `seed` fixes its p-value.
    "chi2" costs one `bcdcor`, which is its statistic, but rare values and heavy tails mislead it.
    "t" is for samples of many dimensions, and needs SciPy. Its statistic is Student's t.
    With `z`, the statistic is `pdcor`. See `dcor` for the other arguments.
    """
    if method not in ("permutation", "t", "chi2"):
        raise ValueError(f"method must be 'permutation', 't' or 'chi2', not {method!r}")
    if method == "t" and z is not None:
        raise ValueError("there is no partial t-test; with z, use method='permutation' or 'chi2'")
    permutations = as_whole("permutations", permutations, least=1)
    seed = int.from_bytes(os.urandom(8)) if seed is None else as_whole("seed", seed, bits=64)
    student = _student_distribution() if method == "t" else None

    permuting = method == "permutation"
    unbiased = z is not None or not permuting
    options = (unbiased, exponent, nan_policy, precomputed, device, permutations * permuting, seed)
    samples = (x, y) if z is None else (x, y, z)
    r, _, n, constant, as_large = _run(_core.dcor, samples, options, progress)
    if constant:
        return DcorTestResult(0.0, 1.0)
    if permuting:
        return DcorTestResult(r, (as_large + 1) / (permutations + 1))
    if student is None:  # Shen, Panda and Vogelstein (2022): n r + 1 against one degree of freedom
        return DcorTestResult(r, math.erfc(math.sqrt(max(n * r + 1, 0) / 2)))
    freedom = n * (n - 3) / 2 - 1  # Székely and Rizzo (2013)
    t = r * math.sqrt(freedom / ((1 - r) * (1 + r))) if abs(r) < 1 else r * math.inf
    return DcorTestResult(t, float(student(freedom, -t)))  # the lower tail keeps its digits


def distance_matrix(
    x: object,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "raise",
    device: _Device = "cpu",
    progress: _Progress = False,
) -> Array:
    """The Euclidean distances between the rows of `x`, as an n by n array. See `dcor`."""
    options = (False, exponent, nan_policy, False, device, 0, 0)
    distances = _run(_core.distances, (x,), options, progress).view(np.float64)
    n = math.isqrt(len(distances))
    return distances.reshape(n, n)


@method(DataFrame, name="dcor")
def _frame_dcor(
    self: DataFrame,
    target: object = None,
    bias_corrected: bool = False,
    *,
    exponent: float = 1.0,
    nan_policy: _NanPolicy = "omit",
    numeric_only: bool = False,
    device: _Device = "cpu",
    progress: _Progress = False,
) -> DataFrame:
    """The distance correlation of every pair of columns, as a frame indexed by name.

    With a `target`, of every other column with it, as a frame of `column` and `dcor`, strongest
    first. The target is a name, a list of names, or a sample of as many rows.

    `bias_corrected=True` gives `bcdcor`. Each pair omits the rows that it lacks, and gives null if
    too few are left. `numeric_only=True` passes over columns that hold neither numbers nor times.
    """
    import_part("_screening")
    from torchframe import _screening

    samples = _screening.split(self, target, numeric_only)
    options = (bias_corrected, exponent, nan_policy, False, device, 0, 0)
    correlations = _run(_core.dcor_table, samples, options, progress).view(np.float64)
    if target is None:
        return _screening.as_matrix(samples[0].columns, correlations)
    _screening.warn_of_scarce(samples[0], samples[1], correlations)
    return _screening.as_ranking(samples[0].columns, correlations)


def _run(
    compute: Callable[..., _Result], samples: object, options: object, progress: _Progress
) -> _Result:
    if progress is False or progress is None:
        return compute(samples, options, None)
    from torchframe._progress import reporting

    with reporting(progress, "distances") as report:
        return compute(samples, options, report)


def _finite(covariance: float) -> float:
    if math.isinf(covariance):
        raise OverflowError("the distance covariance is too large for a float; rescale x or y")
    return covariance


def _student_distribution() -> Any:
    try:
        from scipy.special import stdtr
    except ImportError as error:
        raise ImportError("method='t' needs SciPy; install it with: pip install scipy") from error
    return stdtr
