"""Arrow's PyCapsule protocol, both ways, which is how pyarrow and Polars are reached."""

import sys
from typing import Any

from torchframe import _core
from torchframe._core import Column, DataFrame
from torchframe._exchange.common import is_instance
from torchframe._methods import method

__all__ = ["column", "frame", "from_arrow", "is_exporter"]

# A column; which of its fields holds row labels, or -1; and whether that field's name is real.
_Labelled = tuple[Column, int, bool]


def is_exporter(obj: object) -> bool:
    return hasattr(obj, "__arrow_c_array__") or hasattr(obj, "__arrow_c_stream__")


def column(obj: Any) -> Column:
    return _import(obj)[0]


def frame(obj: Any) -> DataFrame:
    imported = _import(obj)
    result = _as_frame(*imported)
    if result is None:
        raise TypeError(
            f"a DataFrame needs a table or structs, but this {type(obj).__name__} is one column "
            f"of {imported[0].dtype}; use Column, or give it a name in a dict"
        )
    return result


def from_arrow(obj: Any) -> DataFrame | Column:
    """A frame for an Arrow table, batch or stream of batches; a column for an array.

    `obj` is anything with `__arrow_c_array__` or `__arrow_c_stream__`. A single chunk is shared
    where its layout is ours.
    """
    if not is_exporter(obj):
        raise TypeError(
            "from_arrow needs an object with __arrow_c_array__ or __arrow_c_stream__, "
            f"not {type(obj).__name__}"
        )
    imported = _import(obj)
    # The protocol does not tell a table from a column of structs, but these classes do.
    is_column = (
        isinstance(obj, Column)
        or is_instance(obj, "pyarrow", "Array", "ChunkedArray")
        or is_instance(obj, "polars", "Series")
        or is_instance(obj, "pandas", "Series")
    )
    result = None if is_column else _as_frame(*imported)
    return imported[0] if result is None else result


def _import(obj: Any) -> _Labelled:
    if is_instance(obj, "polars", "DataFrame", "Series"):
        _refuse_polars_objects(obj)
    if hasattr(obj, "__arrow_c_array__"):
        return _core.import_array(obj.__arrow_c_array__(None))
    return _core.import_stream(obj.__arrow_c_stream__(None))  # early Polars has no default


def _refuse_polars_objects(obj: Any) -> None:
    """Polars exports Python objects as the bytes of their addresses."""
    polars = sys.modules["polars"]
    schema = obj.schema if isinstance(obj, polars.DataFrame) else {obj.name: obj.dtype}
    for name, dtype in schema.items():
        if isinstance(dtype, polars.Object):
            raise TypeError(
                f"column {name!r}: Polars' Object type has no Arrow form; pass its to_list()"
            )


def _as_frame(struct: Column, labels_field: int, named: bool) -> DataFrame | None:
    result = _core.frame_from_struct(struct)
    if result is None or labels_field < 0:
        return result
    columns, n_rows, _, _ = _core.frame_parts(result)
    name = list(columns)[labels_field]
    index = columns.pop(name)
    return _core.frame_from_parts(columns, n_rows, index, name if named else None)


def _as_column(obj: DataFrame | Column) -> _Labelled:
    if isinstance(obj, Column):
        return obj, -1, False
    columns, n_rows, index, index_name = _core.frame_parts(obj)
    if index is not None:
        name = "index" if index_name is None else index_name
        while name in columns:
            name += "_"
        columns = {name: index, **columns}
    struct = _core.column_from_parts("+s", n_rows, None, None, None, columns)
    return struct, -1 if index is None else 0, index_name is not None


def _check_request(exported: Column, requested_schema: object) -> None:
    """The protocol lets us keep our own types, but not ignore a request for other data."""
    if requested_schema is None:
        return
    theirs = _core.count_fields(requested_schema)
    ours = _core.count_fields(_core.export_schema(exported))
    if ours is not None and theirs is not None and theirs != ours:
        raise ValueError(f"the requested schema has {theirs} fields, but the data has {ours}")


@method(DataFrame, Column)
def __arrow_c_schema__(self: DataFrame | Column) -> object:
    """The Arrow type, in a PyCapsule. A frame is a struct of its labels and columns."""
    return _core.export_schema(*_as_column(self))


@method(DataFrame, Column)
def __arrow_c_array__(self: DataFrame | Column, requested_schema: object = None) -> object:
    """The Arrow type and array, in two PyCapsules. The buffers are shared."""
    labelled = _as_column(self)
    _check_request(labelled[0], requested_schema)
    if requested_schema is not None and "pyarrow" in sys.modules:
        # pyarrow.array(column, type=...) fails if we answer with another type than it asks for.
        return sys.modules["pyarrow"].array(self).__arrow_c_array__(requested_schema)
    return _core.export_schema(*labelled), _core.export_array(labelled[0])


@method(DataFrame, Column)
def __arrow_c_stream__(self: DataFrame | Column, requested_schema: object = None) -> object:
    """An Arrow stream of one chunk, in a PyCapsule. The buffers are shared."""
    labelled = _as_column(self)
    _check_request(labelled[0], requested_schema)
    return _core.export_stream(*labelled)


@method(DataFrame, Column)
def to_arrow(self: DataFrame | Column) -> Any:
    """A pyarrow Table (of a frame, with any labels first) or Array that shares the buffers."""
    import pyarrow

    if isinstance(self, Column):
        return pyarrow.array(self)
    return pyarrow.Table.from_batches([pyarrow.record_batch(self)])
