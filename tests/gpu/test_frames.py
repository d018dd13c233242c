"""A frame on the GPU does all that one on the CPU does, with the same results and errors."""

import copy
import inspect
import pickle
from datetime import date

import numpy as np
import pytest

import torchframe as ta
from support.devices import agree, attempt, device_only, summary, with_nulls
from torchframe import dtypes as dt
from torchframe import functional, me
from torchframe._gpu import runtime

FRAME = ta.DataFrame(
    {
        "a": [3, 1, None, 3, 8],
        "b": [0.5, -2.0, 4.0, 0.5, 1.0],
        "p": [True, None, False, True, True],
        "d": [date(2020, 1, k) for k in range(1, 6)],
        "s": ["x", "y", None, "x", "z"],
        "l": [[1, 2], [], None, [1, 2], [3]],
    },
    index=[10, 20, 30, 40, 50],
)

# Of `x`, which is FRAME.
CASES = """
x.columns; x.dtypes; x.dtype; x.shape; x.null_count; x.index; len(x); 'a' in x; [] in x; bool(x)
x['a']; x['aa']; x[['s', 'a']]; x[['a', 'a']]; x[['a', 'z']]; x[[]]; x[1]; x[-5]; x[5]
x[np.int8(2)]; x[1:4]; x[::-2]; x[4:2]; x[::0]; x['a':]; x[[4, -1, 0]]; x[[7]]; x[[0, None]]
x[[0.5]]; x[range(2)]; x[x['p']]; x[[True] * 4]; x[np.arange(5) > 2]; x[iter([1, 2])]; x[1, 2]
x[None]; x[x['a'] // 4]; x.take([2, 2]); x.take([]); x.take(x['p']); x.take(np.array([2**63], 'u8'))
x.take(np.ones((2, 2))); x.head(2); x.head(-2); x.head(9); x.tail(2); x.tail(-2); x.tail(0)
x.tail(9); x.head(1.5); list(x); x.loc[20]; x.loc[[50, 10]]; x.loc[21]; x.set_index('s')
x.set_index('q'); x.reset_index(); x.copy(); x.set_index('a').reset_index(); x.reset_index(name='a')
x.reset_index(drop=True); x == x; x.to_pylist(); x.to_pydict()
x[['a', 'b']].to_numpy(fill=0); np.asarray(x['b']); x['a'].to_numpy(); repr(x); x._repr_html_()
repr(x['a']); x['a'][2]; x['b'][-1]; x['a'].shape; 3 in x['a']; bool(x['a']); x.drop('a')
x.rename({'a': 'z'}); x.reorder(['s']); x.drop_null(); x['a'].drop_null(); x.explode('l')
x['a'].ffill(); x['a'].bfill(); x['a'].cummin(); x['a'].cummax()
x['a'].shift(); x['a'].rank(); x['a'].rolling(2).max(); x.groupby('a').cumcount()
x.groupby('a')['a'].cumsum(); x.groupby('a')['a'].diff(); ta.functional.one_hot(x['a'][:5])
x.append(x); x['a'].append([1]); ta.concat([x, x]); ta.concat([x['a'], x['a']]); x[['a']].cumsum()
x.sample(3, seed=1); x.shuffle(seed=2); x.random_split([0.6, 0.4], seed=3); list(x.batch(2))
ta.unbatch(x.batch(2)); x.describe(); x['a'].value_counts(); x['a'].unique(); x.drop_duplicates('a')
x.nunique(); x['b'].median(); x['b'].quantile(0.3); x['a'].isin([3]); x['a'].isin(x['a'][:2])
x.join(x[['a', 'b']], 'a'); x.sort('s'); x.groupby('s').agg({'b': 'median'}); x['p'].any()
x['p'].all(); x.count(); x['b'].sum(); x['b'].mean(); x['d'].min(); x['s'].max(); x['b'].std()
x['b'].var(); x.assign(c=1, e='t', f=None, g=range(5), h=me['c']); x.assign(c=[1])
x.assign(c=x['a'][:2]); x.select('a', c=2); x.select('*', '-a'); x.where(me['p'])
x.fill_null({'s': ''}); x['l'].fill_null([]); x[['b']].abs(); x[['b']].ceil(); x[['b']].floor()
x[['b']].round(); x[['b']].log(); x[['b']].clip(0); x[['a', 's']].is_null()
x.cast({'a': dt.float32}); np.exp(x['a']); np.modf(x['b']); divmod(x['b'], 2); x['s'].str.upper()
x['s'].str.split('x'); x['l'].list.length(); x['d'].dt.strftime('%d'); -x['b']; x.map(lambda r: r.s)
x.filter(lambda r: r.s == 'x'); x['l'].flatmap(lambda v: v or []); x['s'].map({'x': 1})
x['b'].reduce(max); x.apply(lambda r: r.s, axis=1); x.transform(lambda f: f[['a']])
x['b'].transform(list); functional.bucketize(x['b'], [0, 1]); functional.hash_bucket(x['s'], 7)
functional.standardize(x['b']); copy.copy(x); copy.deepcopy(x)
x['l'].explode(); x['a'].sort()
x.drop_null(['a', 'p'], how='all'); x.drop_null('b', how='all'); x.drop_null([]); x.loc[x.index]
"""


def listed():
    return [case.strip() for line in CASES.split("\n") for case in line.split(";") if case]


@pytest.mark.parametrize("least_rows", [1, 6], ids=["long", "short"])
def test_methods_agree_with_the_cpu(monkeypatch, least_rows):
    scope = {"np": np, "ta": ta, "dt": dt, "me": me, "functional": functional, "copy": copy}
    different = []
    for case in listed():
        monkeypatch.setattr(runtime, "least_rows", 1)
        operation, on_gpu = eval(f"lambda x: {case}", scope), device_only(FRAME)
        monkeypatch.setattr(runtime, "least_rows", least_rows)
        result, got = attempt(operation, on_gpu)
        has_left = isinstance(result, ta.DataFrame | ta.Column) and result.device != "gpu"
        if has_left or got != (wanted := attempt(operation, FRAME.copy())[1]):
            different.append((case, "is on the CPU" if has_left else (got, wanted)))
    assert not different


def test_every_method_is_there_and_is_tried():
    elsewhere = (
        "dcor device explain to to_arrow to_csv to_ipc to_pandas to_parquet to_tensor".split()
    )
    for data in FRAME, FRAME["a"]:
        on_gpu = data.to("gpu")
        assert isinstance(on_gpu, type(data))
        for name in (name for name in dir(data) if name[0] != "_"):
            assert f".{name}" in CASES or name in elsewhere
            assert name in vars(type(on_gpu))
    assert FRAME.to("gpu").head.__doc__ == FRAME.head.__doc__
    assert inspect.signature(FRAME.to("gpu").sort) == inspect.signature(FRAME.sort)


def test_assigning_and_deleting():
    def change(frame):
        untouched = frame.copy()
        frame["b"], frame["c"], frame["e"] = frame["a"], 2.5, np.arange(5)
        del frame["s"]
        return frame, untouched

    agree(change, FRAME)
    for name, value in (
        (3, 1),
        ("\udc80", FRAME["a"].to("gpu")),
        ("c", len),
        ("c", [1, 2]),
        ("c", {}),
    ):
        assert agree(lambda x, n=name, v=value: x.__setitem__(n, v), FRAME) is None
    agree(lambda x: x.__delitem__("q"), FRAME)
    for operation in lambda x: x.rename({"a": "\udc80"}), lambda x: x.select(**{"\udc80": me["a"]}):
        assert agree(operation, FRAME) is None


@pytest.mark.parametrize(
    "case",
    """
    x[x['p']] x.take(x['k']) x[5:].head(999) x.where(me['n']>3) x.fill_null(0) x.cast(dt.float32)
    x.drop_null() x['n'].drop_null() x.sort('n') x.drop_duplicates('k') x['k'].unique()
    x['k'].value_counts() x.groupby('n',drop_null=True).sum() x['n'].mean() x.count()
    """.split(),
)
def test_what_the_manual_lists_stays_on_the_device(simulated, case):
    rows = np.arange(4000)
    frame = ta.DataFrame({"k": rows % 7, "n": with_nulls(rows % 9, 0.1)})
    frame = device_only(frame.assign(p=rows % 2 > 0) if "'p'" in case else frame)
    simulated.uploaded = simulated.downloaded = 0
    result = eval(case, {"x": frame, "me": me, "dt": dt})
    assert simulated.uploaded + simulated.downloaded < 500
    assert summary(result) == summary(eval(case, {"x": frame.to("cpu"), "me": me, "dt": dt}))


def test_a_result_from_the_cpu_is_sent_once(simulated):
    shuffled = ta.DataFrame({"a": range(99), "b": range(99)}, device="gpu").shuffle()
    simulated.uploaded = 0
    assert [shuffled[["a"]]["a"].sum() for _ in range(3)] == [4851] * 3
    assert 99 * 8 <= simulated.uploaded < 2 * 99 * 8


def test_a_column_may_be_a_list_value():
    column = device_only(FRAME["a"])
    assert ta.Column([column, column[:1]]).to_pylist() == [[3, 1, None, 3, 8], [3]]


def test_moving_between_devices(simulated):
    for data in FRAME, FRAME["a"], FRAME["s"], FRAME[:0], ta.DataFrame():
        there = data.to("gpu")
        back = (device_only(data) if len(data) else there).to("cpu")
        assert (there.device, there.to("gpu").device, type(back)) == ("gpu", "gpu", type(data))
        assert summary(back) == summary(there) == summary(data)
        with pytest.raises(ValueError, match="device must be"):
            there.to("tpu")


@pytest.mark.parametrize(
    "dtype", [dt.int8, dt.uint64, dt.float32, dt.Timestamp("ns", "UTC"), dt.Duration("s")], ids=str
)
def test_a_slice_of_any_type_goes_there_and_back(dtype):
    column = ta.Column([None if k % 7 == 0 else k for k in range(100)]).cast(dtype)[3:]
    back = device_only(column).to("cpu")
    assert (back.dtype, back.cast(dt.int64).to_pylist()) == (
        dtype,
        column.cast(dt.int64).to_pylist(),
    )


def test_constructors_keep_what_is_on_the_device(simulated):
    frame = device_only(FRAME)
    simulated.downloaded = 0
    made = [
        ta.DataFrame({"x": frame["a"], "y": list("vwxyz")}, index=frame["b"], device="gpu"),
        ta.DataFrame(frame, columns=["b", "s"], device="gpu"),
        ta.Column(frame["a"], dt.int64, device="gpu"),
    ]
    assert simulated.downloaded == 0
    expected = [ta.DataFrame({"x": FRAME["a"], "y": list("vwxyz")}, index=FRAME["b"])]
    assert summary(made) == summary([*expected, FRAME[["b", "s"]], FRAME["a"]])
    assert ta.Column(frame["a"], dt.float32, device="gpu").dtype == dt.float32
    with pytest.raises(ValueError, match="'x' has 5 values and 'y' has 1"):
        ta.DataFrame({"x": frame["a"], "y": [1]}, device="gpu")


def test_printing_and_slicing_fetch_only_what_is_shown(simulated):
    frame = device_only(ta.DataFrame({"a": np.arange(5000.0)}))
    simulated.downloaded = 0
    assert "4999.0" in repr(frame)
    assert frame[100:4000].head(2).to_pylist() == [(100.0,), (101.0,)]
    assert simulated.downloaded < 1000


def test_what_is_stored_or_streamed_is_on_the_cpu():
    frame = device_only(FRAME)
    for result in pickle.loads(pickle.dumps(frame)), ta.stream(frame, batch_size=2).collect():
        assert type(result) is ta.DataFrame
        assert summary(result) == summary(FRAME)


def test_other_libraries_and_files(tmp_path):
    pyarrow = pytest.importorskip("pyarrow")
    frame = device_only(FRAME)
    assert frame.to_arrow() == FRAME.to_arrow() == pyarrow.table(frame)
    assert frame.to_pandas().equals(FRAME.to_pandas())
    assert frame.drop("l").to_csv() == FRAME.drop("l").to_csv()
    frame.to_parquet(tmp_path / "frame.parquet")
    assert summary(ta.read_parquet(tmp_path / "frame.parquet")) == summary(FRAME)


def test_a_habit_from_pandas_gets_its_hint():
    frame = ta.DataFrame({"a": [1]}, device="gpu")
    for owner in frame, frame["a"]:
        with pytest.raises(AttributeError, match="use fill_null"):
            owner.fillna(0)
