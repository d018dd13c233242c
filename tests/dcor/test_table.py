"""df.dcor, against the statistic of each pair on its own."""

import pickle
import re

import numpy as np
import pytest

import torchframe as ta


def table(n, gaps):
    random = np.random.default_rng(n)
    a, noise = random.normal(size=(2, n))
    columns = {
        "a": a,
        "square": (a**2 + noise / 9).astype(np.float32),
        "time": 1_700_000_000 * 10**9 + (a * 9).astype(np.int64),
        "flag": noise > 0,
        "constant": np.full(n, 1.2),
        **{f"noise {k}": random.normal(size=n) for k in range(8)},
    }
    if gaps:
        columns["a"] = np.where(random.random(n) < 0.2, np.nan, a)
        columns["flag"] = np.ma.array(noise > 0, mask=random.random(n) < 0.3)
        # Beside "early", only the few small values of "far" are left.
        columns["early"] = np.ma.array(noise, mask=np.arange(n) >= 9)
        columns["far"] = np.arange(n) % 7 + 2**62 * (np.arange(n) >= 9)
        columns["late"] = np.ma.array(noise, mask=np.arange(n) < 8)
        columns["empty"] = [None] * n
    return ta.DataFrame(columns)


def alone(x, y, bias_corrected, exponent):
    try:
        return (ta.bcdcor if bias_corrected else ta.dcor)(
            x, y, nan_policy="omit", exponent=exponent
        )
    except ValueError:
        return None


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("bias_corrected", [False, True])
@pytest.mark.parametrize(("n", "exponent"), [(40, 1), (3000, 1), (70, 0.5)])
def test_all_pairs(n, exponent, bias_corrected, gaps, threads):
    df = table(n, gaps)
    matrix = df.dcor(bias_corrected=bias_corrected, exponent=exponent)
    assert matrix.columns == matrix.index.to_pylist() == df.columns
    for name in df.columns:
        expected = [alone(df[name], df[other], bias_corrected, exponent) for other in df.columns]
        assert matrix[name].to_pylist() == pytest.approx(expected, abs=1e-13)
        assert list(matrix.loc[name]) == matrix[name].to_pylist()
    assert (matrix.loc["a"].a, matrix.loc["constant"].constant) == (1, 0)
    assert (matrix.null_count > 0) == gaps


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("bias_corrected", [False, True])
@pytest.mark.parametrize("exponent", [1, 1.5])
@pytest.mark.parametrize("target", ["a", "square", ["a", "flag"]])
@pytest.mark.filterwarnings("ignore:column .* so few can rank high")
def test_screening(target, exponent, bias_corrected, gaps, threads):
    df = table(300, gaps)
    ranking = df.dcor(target, bias_corrected, exponent=exponent)
    assert ranking.columns == ["column", "dcor"] and ranking.index is None
    others = set(df.columns) - set(np.atleast_1d(target))
    expected = {name: alone(df[name], df[target], bias_corrected, exponent) for name in others}
    assert dict(ranking.to_pylist()) == pytest.approx(expected, abs=1e-13)
    values = ranking["dcor"].to_pylist()
    assert values == sorted(values, key=lambda value: 2 if value is None else -value)


def test_a_target_from_elsewhere():
    df = table(50, gaps=False)
    ranking = df.dcor(target=df["a"].to_numpy())
    assert ranking.to_pylist() == [("a", 1), *df.dcor(target="a").to_pylist()]


def test_long_columns_take_the_whole_pool_in_turn():
    x = np.random.default_rng(0).normal(size=(4_000_000, 2))
    assert ta.DataFrame(x).dcor().loc["0"][1] == ta.dcor(x[:, 0], x[:, 1])


def test_other_columns_are_refused_or_passed_over():
    df = ta.DataFrame({"a": [1, 2, 4], "name": list("xyz"), "b": [1, 0, 1], "items": [[1]] * 3})
    with pytest.raises(
        TypeError, match=r"column 'name' of the frame holds text.*numeric_only=True"
    ):
        df.dcor()
    assert df.dcor(numeric_only=True).columns == ["a", "b"]
    with pytest.raises(TypeError, match="the target holds text"):
        df.dcor("name", numeric_only=True)


@pytest.mark.parametrize(
    ("columns", "options", "error", "message"),
    [
        ({"Math": [1, 2], "b": [1, 2]}, {"target": "Maths"}, KeyError, "did you mean 'Math'"),
        (
            {"a": [1, 2]},
            {"target": [1, 2, 3]},
            ValueError,
            "the frame has 2 rows but the target has 3",
        ),
        ({"a": [1, 2]}, {"target": "a"}, ValueError, "no columns to correlate"),
        ({}, {}, ValueError, "no columns to correlate"),
        ({"a": [1, 2, 3]}, {"bias_corrected": True}, ValueError, "at least 4 rows"),
        ({"a": [1, 2], "b": [1, np.inf]}, {}, ValueError, "inf in row 1, column 'b'"),
        ({"a": [1, None]}, {"nan_policy": "raise"}, ValueError, "a null in row 1, column 'a'"),
    ],
)
def test_bad_input(columns, options, error, message):
    with pytest.raises(error, match=message):
        ta.DataFrame(columns).dcor(**options)


def shades(frame):
    return re.findall(r'<td title="(.*?)" style="background-color: (#\w+)', frame._repr_html_())


def test_the_matrix_is_a_heat_map():
    matrix = pickle.loads(pickle.dumps(table(40, gaps=True).dcor()))
    cells = shades(matrix)
    values = [value for row in matrix for value in row]
    assert [title for title, _ in cells] == ["missing" if v is None else f"{v:.4f}" for v in values]
    by_value = [shade for title, shade in sorted(cells) if title != "missing"]
    assert by_value == sorted(by_value, reverse=True) and by_value[0] == "#ffffff"


def test_names_in_a_heat_map_stay_text():
    page = ta.DataFrame({'<script>"': [1, 2], "$a$": [2, 1]}).dcor()._repr_html_()
    assert "<script" not in page and page.count("&lt;script&gt;&quot;") == 2 and "$a$" not in page


def test_a_wide_heat_map_is_cut():
    matrix = ta.DataFrame(np.random.default_rng(0).normal(size=(9, 130))).dcor()
    assert len(shades(matrix)) == 100**2
    assert "the middle 30 are not shown" in matrix._repr_html_()


def test_other_frames_are_tables():
    assert not shades(table(40, gaps=False).dcor(target="a"))
    assert not shades(ta.DataFrame({"a": [2.0]}, index=["a"]))
    assert not shades(ta.DataFrame({"a": [1.0]}, index=["b"]))
