import copy
import itertools
import pickle
import re

import pytest

import torchframe as ta
from support.allocation import survives_failed_allocations
from support.samples import DTYPES
from torchframe import dtypes as dt


@pytest.mark.parametrize("dtype", DTYPES, ids=repr)
def test_a_type_survives_repr_pickle_and_a_column(dtype):
    others = [eval(repr(dtype), vars(dt)), pickle.loads(pickle.dumps(dtype)), copy.deepcopy(dtype)]
    for other in (*others, ta.Column([], dtype).dtype):
        assert isinstance(other, dt.DType)
        assert (other, hash(other), type(other)) == (dtype, hash(dtype), type(dtype))


def test_types_differ():
    near = [dt.Timestamp("us"), dt.Timestamp("us", "UTC"), dt.Duration("ns"), dt.Carried("d:38,2")]
    near += [dt.List(dt.int8), dt.Struct([("item", dt.int8)]), dt.Struct([("item\0", dt.int8)])]
    assert all(a != b for a, b in itertools.combinations([*DTYPES, *near, "auto"], 2))
    assert len({dt.Carried("d:9,2"), dt.Carried("d:9,2,128")}) == 1


@pytest.mark.parametrize(
    ("comparison", "result", "advice"),
    [
        ('dtype == "string"', False, "dtype == dt.string"),
        ('"object" != dtype', True, "dtype == dt.string"),
        ('dtype in ["Int64"]', False, "dtype == dt.int64"),
        ('dtype == "datetime64[ns, UTC]"', False, "isinstance(dtype, dt.Timestamp)"),
        ('dt.List(dtype) == "List(string)"', False, "isinstance(dtype, dt.List)"),
    ],
)
def test_a_type_is_not_its_name_and_says_so(comparison, result, advice):
    with pytest.warns(UserWarning, match=re.escape(f"write {advice},")) as caught:
        assert eval(comparison, {"dtype": dt.string, "dt": dt}) is result
    assert [warning.filename for warning in caught] == ["<string>"]
    with pytest.raises(UserWarning):  # the tests make warnings errors
        eval(comparison, {"dtype": dt.string, "dt": dt})


def test_lookups_and_our_own_checks_do_not_warn():
    names = {"": 0, **{repr(dtype): 0 for dtype in DTYPES}}  # "" hashes as dt.null does
    assert not any(dtype in names for dtype in [*DTYPES, dt.null])
    with pytest.raises(TypeError, match="must be torchframe's float32"):
        ta.functional.standardize(ta.Column([1.0]), dtype="float32")


def test_attributes():
    stamp = dt.Timestamp("ms", tz="+09:00")
    assert (stamp.unit, stamp.tz, dt.Timestamp("s").tz) == ("ms", "+09:00", None)
    assert (dt.Duration("ns").unit, dt.Carried("ttu").format) == ("ns", "ttu")
    assert dt.List(stamp).item == stamp
    assert (dt.Map(dt.string, stamp).key, dt.Map(dt.string, stamp).value) == (dt.string, stamp)
    (field,) = dt.Struct([dt.Field("語", stamp)]).fields
    assert (field.name, field.dtype) == ("語", stamp)


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: dt.DType(), TypeError, "cannot create"),
        (lambda: object.__new__(dt.List), TypeError, "not safe|cannot create"),
        (lambda: dt.Duration("D"), ValueError, "unit must be"),
        (lambda: dt.Timestamp("s", "Mars/Olympus"), ValueError, "unknown time zone"),
        (lambda: dt.Timestamp("s", 9), TypeError, "tz must be a str"),
        (lambda: dt.List(int), TypeError, "from torchframe.dtypes"),
        (lambda: dt.Struct(["a"]), TypeError, "list of Field"),
        (lambda: dt.Struct([("a", dt.int8)] * 2), ValueError, "duplicate name 'a'"),
        (lambda: dt.Carried("d:39,0"), ValueError, "not the Arrow format"),
        (lambda: dt.Carried(""), ValueError, "not the Arrow format"),
    ],
)
def test_bad_parameters(make, error, message):
    with pytest.raises(error, match=message):
        make()


def test_depth_is_bounded():
    dtype = dt.int8
    for _ in range(64):
        dtype = dt.List(dtype)
    with pytest.raises(ValueError, match="at most 64 levels"):
        dt.List(dtype)


def test_failed_allocations():
    survives_failed_allocations(
        lambda: dt.Struct(
            [("a", dt.Map(dt.Carried("ttu"), dt.Duration("s"))), ("b", dt.List(dt.Timestamp("s")))]
        )
    )
