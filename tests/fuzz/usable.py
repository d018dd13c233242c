"""What must hold of any frame or column that was let in."""

import contextlib
import pickle

import pyarrow as pa

import torchframe as ta

_CARRIED_UNCHECKED = ("does not fit in precision", "not within the acceptable range")
_UNEXPORTABLE = ("NUL character", "null key", "key of a map")
if not hasattr(pa, "decimal32"):
    _UNEXPORTABLE += ("unsupported format string: 'd:",)


def values_of(array):
    """Comparable across encodings. Times stay integers, since Python's have a smaller range."""
    return [_plain(scalar) for scalar in array]


def _plain(scalar):
    kind = scalar.type
    if not scalar.is_valid:
        return None
    if pa.types.is_dictionary(kind) or pa.types.is_run_end_encoded(kind):
        return _plain(scalar.value)
    if pa.types.is_struct(kind):
        return [(field.name, _plain(scalar[i])) for i, field in enumerate(kind)]
    if pa.types.is_map(kind):
        return [[value for _, value in entry] for entry in values_of(scalar.values)]
    if pa.types.is_nested(kind):
        return values_of(scalar.values)
    if pa.types.is_temporal(kind):
        return scalar.value // 86_400_000 if kind == pa.date64() else scalar.value
    if pa.types.is_floating(kind):
        return repr(float(scalar.as_py()))  # an older pyarrow gives NumPy's float16
    return repr(scalar.as_py())


def check_usable(obj):
    """It prints, pickles, exports as sound Arrow, and its rows can be moved about."""
    assert repr(obj)
    obj = pickle.loads(pickle.dumps(obj))
    if isinstance(obj, ta.Column):
        _check_column(obj)
        return
    for column in [obj[name] for name in obj.columns] + [obj.index] * (obj.index is not None):
        assert len(column) == len(obj)
        _check_column(column)


def _check_column(column):
    column = column[:200]  # nulls take no memory, so there may be very many
    with contextlib.suppress(ValueError, OverflowError):  # a time that Python cannot hold
        assert len(column.to_pylist()) == len(column)
    try:
        exported = column.to_arrow()
    except ValueError as error:
        assert any(words in str(error) for words in _UNEXPORTABLE), error
        return
    try:
        exported.validate(full=True)
    except pa.ArrowInvalid as error:
        assert any(words in str(error) for words in _CARRIED_UNCHECKED), error
        return
    values = values_of(exported)
    assert column.null_count == values.count(None)
    moved = ta.concat([column.take(list(range(len(column)))[::-1]), column[1:]])
    assert values_of(moved.to_arrow()) == values[::-1] + values[1:]
