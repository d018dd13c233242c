"""pyarrow arrays of every type, each with nulls."""

from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa

TEXT = ["", "a", None, "twelve bytes", "thirteen byte", "国語🙂", None, "x" * 33, "a\0b", "é" * 99]
BYTES = [None if text is None else text.encode() + b"\xff" for text in TEXT]
LISTS = [[1, None], [], None, [3, 4, 5], [None]]
STAMPS = [datetime(2020, 2, 29, 1, 2, 3), None, datetime(1900, 1, 1)]
SPANS = [timedelta(days=-3, seconds=5), None, timedelta(0)]
DATES = [date(2020, 2, 29), None, date(1, 1, 1)]
TIMES = [time(23, 59, 59), None, time(0)]
DECIMALS = [Decimal("-1.25"), None, Decimal("9999999.99")]
UNITS = ["s", "ms", "us", "ns"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
STRING, BINARY, LIST = pa.large_string(), pa.large_binary(), pa.large_list(pa.int64())
STRUCT = pa.struct([("n", pa.int64()), ("名", STRING), ("l", LIST)])
STRUCTS = [{"n": 1, "名": "a", "l": [1]}, None, {"n": None, "名": None, "l": None}, {"l": []}]
MAPS = [[("a", 1), ("b", None)], None, [], [("c", 3)]]
LENGTH = 150


def sample(values, type):
    """Long enough for a slice to start in the middle of a byte or a word of a bitmap."""
    return pa.array((values * LENGTH)[:LENGTH], type)


def _integers(name):
    limits = np.iinfo(name)
    return sample([limits.min, None, limits.max, 0, 1], name)


# What comes back just as it went in.
NATIVE = {
    "null": pa.nulls(LENGTH),
    "bool": sample([True, None, False, True, True], pa.bool_()),
    **{name: _integers(name) for name in INTEGERS},
    "float32": sample([0.1, None, -0.0, np.inf], pa.float32()),
    "float64": sample([0.1, None, -0.0, -np.inf, 5e-324], pa.float64()),
    "string": sample(TEXT, STRING),
    "binary": sample(BYTES, BINARY),
    "date": sample(DATES, pa.date32()),
    **{f"timestamp {unit}": sample(STAMPS, pa.timestamp(unit)) for unit in UNITS},
    "zoned": sample([datetime(2021, 3, 4, tzinfo=UTC), None], pa.timestamp("us", "Asia/Tokyo")),
    **{f"duration {unit}": sample(SPANS, pa.duration(unit)) for unit in UNITS},
    "time32": sample(TIMES, pa.time32("ms")),
    "time64": sample(TIMES, pa.time64("ns")),
    "decimal128": sample(DECIMALS, pa.decimal128(9, 2)),
    "decimal256": sample(DECIMALS, pa.decimal256(50, 2)),
    "list": sample(LISTS, LIST),
    "struct": sample(STRUCTS, STRUCT),
    "map": sample(MAPS, pa.map_(STRING, pa.int64())),
    "list of structs": sample([STRUCTS, None, [], STRUCTS[:1]], pa.large_list(STRUCT)),
    "list of maps": sample([MAPS, None, MAPS[2:]], pa.large_list(pa.map_(STRING, pa.int64()))),
}


def _dictionary(index_type):
    return pa.DictionaryArray.from_arrays(sample([3, None, 0, 2, 9, 5], index_type), pa.array(TEXT))


def _runs(end_type):
    ends = pa.array([1, 2, 9, 10, 11, 40, 41, 100, 101, LENGTH], end_type)
    type = pa.run_end_encoded(ends.type, pa.string())
    return pa.RunEndEncodedArray.from_buffers(type, LENGTH, [None], children=[ends, pa.array(TEXT)])


def _overlapping_views():
    starts, sizes = sample([3, 0, 1, 5], pa.int32()), sample([2, 5, 1, 0], pa.int32())
    mask = sample([False, False, True], pa.bool_())
    return pa.ListViewArray.from_arrays(starts, sizes, pa.array([1, None, 3, 4, 5]), mask=mask)


# What comes back with another type.
CONVERTED = {
    "string32": (sample(TEXT, pa.string()), STRING),
    "binary32": (sample(BYTES, pa.binary()), BINARY),
    "string view": (sample(TEXT, pa.string_view()), STRING),
    "binary view": (sample(BYTES, pa.binary_view()), BINARY),
    "fixed binary": (sample([b"abc", None, b"\0\1\2"], pa.binary(3)), BINARY),
    "list32": (sample(LISTS, pa.list_(pa.int64())), LIST),
    "list view": (sample(LISTS, pa.list_view(pa.int64())), LIST),
    "large list view": (sample(LISTS, pa.large_list_view(pa.int64())), LIST),
    "overlapping list view": (_overlapping_views(), LIST),
    "fixed list": (sample([[1, 2], None, [None, 4]], pa.list_(pa.int64(), 2)), LIST),
    "date64": (sample(DATES, pa.date64()), pa.date32()),
    "map32": (sample(MAPS, pa.map_(pa.string(), pa.int64())), pa.map_(STRING, pa.int64())),
    **{f"dictionary {name}": (_dictionary(name), STRING) for name in INTEGERS},
    **{f"runs {name}": (_runs(name), STRING) for name in ("int16", "int32", "int64")},
    "list of dictionary": (
        pa.ListArray.from_arrays(pa.array(range(LENGTH + 1), pa.int32()), _dictionary("int8")),
        pa.large_list(STRING),
    ),
}

SAMPLES = {name: (array, array.type) for name, array in NATIVE.items()} | CONVERTED
SLICES = [slice(None), slice(0, 0), slice(1, 2), slice(8, 80), slice(67, 149), slice(LENGTH, None)]


def assert_same(obj, expected):
    """`obj` exports sound Arrow data with the type and values of `expected`."""
    exported = obj.to_arrow()
    exported.validate(full=True)
    assert exported.equals(expected), f"{exported}\n!=\n{expected}"
