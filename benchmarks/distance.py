"""Distance correlation, against the textbook, NumPy, dcor and the limits of the processor."""

import ctypes
import math
from functools import partial
from typing import Any

import numpy as np

import dcor
import torchframe as ta
from harness import Contender, Report, load_c, race

TOLERANCE = 1e-9  # for the peers' rounding

# Seconds. After a peer's long run on one core, a virtual machine is slow to give back the other.
TURN = 0.6


def samples(n: int, d: int) -> tuple[Any, Any]:
    """Weakly dependent, so that the orders of x and y are no help to a sort or a cache."""
    x, noise = np.random.default_rng(0).normal(size=(2, n, d) if d > 1 else (2, n))
    return x, 0.3 * x**2 + noise


def by_the_book(x: Any, y: Any) -> float:
    """A norm for each pair, then the double sums."""
    n = len(x)
    w = n / (n - 1)

    def prepare(points: Any) -> tuple[Any, Any, float]:
        a = np.array([[np.linalg.norm(p - q) for q in points] for p in points])
        return a, a.mean(axis=1), a.mean()

    def v(first: tuple[Any, Any, float], second: tuple[Any, Any, float]) -> float:
        (a, a_rows, a_mean), (b, b_rows, b_mean) = first, second
        total = 0.0
        for i in range(n):
            for j in range(n):
                if i != j:
                    left = a[i, j] + w * (a_mean - a_rows[i] - a_rows[j])
                    total += left * (b[i, j] + w * (b_mean - b_rows[i] - b_rows[j]))
        diagonal = w * w * float((a_rows - a_mean) @ (b_rows - b_mean))
        return (total - 2 / (n - 2) * diagonal) / (n * (n - 3))

    a, b = prepare(x), prepare(y)
    return v(a, b) / math.sqrt(v(a, a) * v(b, b))


def by_gram_matrix(x: Any, y: Any) -> float:
    """NumPy at its best: distances from BLAS, in place, and no centred copies."""
    n = len(x)

    def distances(points: Any) -> tuple[Any, Any]:
        squares, ones = np.einsum("ij,ij->i", points, points)[:, None], np.ones((n, 1))
        a = np.hstack([-2 * points, squares, ones]) @ np.hstack([points, ones, squares]).T
        np.fill_diagonal(a, 0)
        np.sqrt(np.maximum(a, 0, out=a), out=a)
        return a, a @ ones[:, 0]

    def v(first: tuple[Any, Any], second: tuple[Any, Any]) -> float:
        (a, a_rows), (b, b_rows) = first, second
        totals = a_rows.sum() * b_rows.sum() / ((n - 1) * (n - 2))
        return float(np.vdot(a, b) - 2 / (n - 2) * (a_rows @ b_rows) + totals)

    a, b = distances(x), distances(y)
    return v(a, b) / math.sqrt(v(a, a) * v(b, b))


def fastest(seconds: dict[str, float]) -> tuple[str, float]:
    return min(seconds.items(), key=lambda entry: entry[1])


def textbook(report: Report) -> None:
    x, y = samples(1000, 5)
    ours, work = partial(ta.bcdcor, x, y), "bcdcor, n = 1,000, d = 5"
    peers = [("textbook", by_the_book, 3, 2000), ("dcor", dcor.u_distance_correlation_sqr, 5, 60)]
    for name, peer, rounds, target in peers:
        contenders = {"ours": ours, name: partial(peer, x, y)}
        seconds = race(contenders, tolerance=TOLERANCE, rounds=rounds, turn=TURN)
        report.ratio(work, seconds["ours"], name, seconds[name], target)


def one_dimension(report: Report) -> None:
    for n, rounds, target in [(100, 5, 5), (100_000, 5, 25), (1_000_000, 3, 25)]:
        x, y = samples(n, 1)
        methods = ["avl", "mergesort", "naive"] if n <= 1000 else ["avl", "mergesort"]
        contenders: dict[str, Contender] = {"ours": partial(ta.bcdcor, x, y)}
        for name in methods:
            contenders[f"dcor {name}"] = partial(dcor.u_distance_correlation_sqr, x, y, method=name)
        seconds = race(contenders, tolerance=TOLERANCE, rounds=rounds, turn=TURN)
        report.ratio(f"bcdcor, n = {n:,}, d = 1", seconds.pop("ours"), *fastest(seconds), target)


def many_dimensions(report: Report) -> None:
    """The limits are for the upper triangles of x and y: a root, or d multiply-adds, an entry."""
    n, limits = 5000, load_c("limits.c")
    cases = [
        (5, 10, "square-root limit", limits.square_roots, n * (n - 1), 1 / 1.6),
        (128, 2, "FMA peak", limits.multiply_adds, n * (n - 1) * 128, 0.6),
    ]
    for d, target, limit, reach_limit, operations, share in cases:
        x, y = samples(n, d)
        seconds = race(
            {"ours": partial(ta.bcdcor, x, y), "NumPy": partial(by_gram_matrix, x, y)},
            yardsticks={
                limit: partial(reach_limit, ctypes.c_int64(operations), ta.get_num_threads())
            },
            tolerance=TOLERANCE,
            rounds=5,
            turn=TURN,
        )
        work = f"bcdcor, n = {n:,}, d = {d}"
        report.ratio(work, seconds["ours"], "NumPy, Gram matrix", seconds["NumPy"], target)
        report.ratio(work, seconds["ours"], limit, seconds[limit], share)


def all_pairs(report: Report) -> None:
    """The peer is asked for covariances, so that it too finds each variance only once."""
    columns = np.vstack(samples(25 * 10_000, 1)).reshape(50, 10_000)
    frame = ta.DataFrame(columns.T)
    upper = np.triu_indices(len(columns))
    left, right = columns[upper[0]], columns[upper[1]]

    def rowwise() -> Any:
        v = np.empty((len(columns), len(columns)))
        v[upper] = v[upper[::-1]] = dcor.rowwise(
            dcor.distance_covariance_sqr,
            left,
            right,
            rowwise_mode=dcor.RowwiseMode.OPTIMIZED,
            compile_mode=dcor.CompileMode.COMPILE_PARALLEL,
        )
        return np.sqrt(v / np.sqrt(np.outer(v.diagonal(), v.diagonal())))

    seconds = race({"ours": frame.dcor, "dcor": rowwise}, tolerance=TOLERANCE, rounds=3, turn=TURN)
    work = "all pairs of 50 columns, n = 10,000"
    report.ratio(work, seconds["ours"], "dcor, parallel rowwise", seconds["dcor"], 40)


def permutations(report: Report) -> None:
    for d, target in [(1, 500), (5, 50)]:
        x, y = samples(1000, d)
        ours = partial(ta.dcor_test, x, y, permutations=999, seed=0)
        theirs = partial(dcor.independence.distance_covariance_test, x, y, num_resamples=999)
        contenders: dict[str, Contender] = {"ours": lambda test=ours: test().pvalue}
        for jobs in {1, ta.get_num_threads()}:
            name = f"dcor, n_jobs={jobs}"
            contenders[name] = lambda test=theirs, jobs=jobs: test(n_jobs=jobs).pvalue
        seconds = race(contenders, tolerance=0.01, rounds=3, turn=TURN)
        work = f"999 permutations, n = 1,000, d = {d}"
        report.ratio(work, seconds.pop("ours"), *fastest(seconds), target)
