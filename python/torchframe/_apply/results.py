"""From a program's outputs, and the results of the rows that it handed back, to pandas' result.

pandas infers a dtype from which classes of value there are, and from their range. So it is shown a
few rows that have all of those, the *witnesses*, and the other rows go straight to that dtype.
"""

from datetime import datetime, timedelta
from operator import is_
from typing import Any

import numpy as np
import pandas as pd

from torchframe import _core
from torchframe._apply.sources import Source
from torchframe._compiler.for_pandas.outputs import Case
from torchframe._compiler.missing import MARKERS
from torchframe._compiler.values import FLOATS, INTS, NUMBERS
from torchframe._core import Column
from torchframe._types import Array

__all__ = ["Results"]

_TIMES: dict[type, str] = {
    **dict.fromkeys((datetime, pd.Timestamp), "M"),
    **dict.fromkeys((timedelta, pd.Timedelta), "m"),
}


class Results:
    """`values` are the interpreter's results for `rows`, which ascend."""

    def __init__(self, root: Case, outputs: list[Column], rows: Array, values: list[Any]) -> None:
        self._recipe = root.recipe()
        self._outputs = tuple(outputs)
        self._rows, self._values = rows, values
        self._n_rows = len(outputs[0])
        # Each case that some compiled row has, with those rows; or with None, if all do.
        self._cases: list[tuple[Case, Array | None]] = []
        for case in root.cases:
            where = self._output(case.present) if case.present >= 0 else None
            if len(rows):
                where = np.ones(self._n_rows, bool) if where is None else where.copy()
                where[rows] = False
            if where is None or where.any():
                self._cases.append((case, where))

    def to_pandas(self, source: Source) -> Any:
        array = None
        witnesses = self._witnesses()
        objects = self._objects(witnesses).tolist()
        makes_frame = isinstance(objects[0], pd.Series)
        if not makes_frame and len(witnesses) < self._n_rows:
            array = self._convert(witnesses, objects, source.infer(objects))
        if array is None:
            return source.infer(self._objects(np.arange(self._n_rows)).tolist())
        return source.finish(array)

    def _output(self, position: int) -> Array:
        return self._outputs[position].to_numpy()

    def _numbers(self, case: Case) -> Array:
        """A Timestamp or a Timedelta is a record of one count."""
        return self._output((case.children[0] if case.children else case).values)

    def _witnesses(self) -> Array:
        found = [0]
        is_mixed = len(self._cases) > 1 or len(self._rows) > 0
        for case, where in self._cases:
            found.append(0 if where is None else int(where.argmax()))
            if (case.values < 0 and case.kind not in _TIMES) or case.key[0] == "fixed":
                continue
            if is_mixed and case.kind in FLOATS:
                is_nan = np.isnan(self._numbers(case))
                sides = [side if where is None else side & where for side in (is_nan, ~is_nan)]
                found += [int(side.argmax()) for side in sides]
            elif case.kind in _TIMES or (is_mixed and case.kind in INTS):
                numbers = self._numbers(case)
                if where is not None:
                    numbers = np.where(where, numbers, numbers[found[-1]])
                found += [int(numbers.argmin()), int(numbers.argmax())]
        return np.union1d(self._rows, found) if len(self._rows) else np.array(sorted(set(found)))

    def _objects(self, rows: Array) -> Array:
        """`rows` ascend, and include all that were handed back."""
        handed_back, wanted = np.searchsorted(rows, self._rows), rows
        if len(handed_back):
            wanted = rows.copy()
            wanted[handed_back] = -1
        objects = _core.box_results(self._recipe, self._outputs, wanted)
        objects[handed_back] = np.fromiter(self._values, object, len(self._values))
        return objects

    def _convert(self, witnesses: Array, objects: list[Any], inferred: Any) -> Any:
        """All the results in the witnesses' dtype, or None if only pandas can put them so."""
        dtype = inferred.dtype
        if dtype == np.dtype(object):
            is_kept = all(map(is_, objects, inferred.to_numpy()))
            return self._objects(np.arange(self._n_rows)) if is_kept else None
        if isinstance(dtype, pd.StringDtype):
            array = self._texts(dtype)
        elif isinstance(dtype, np.dtype) and dtype.kind in "biufmM":
            array = self._fixed_width(dtype)
        else:
            return None
        if array is not None and len(self._rows):
            array[self._rows] = inferred.array[np.searchsorted(witnesses, self._rows)]
        return array

    def _fixed_width(self, dtype: np.dtype[Any]) -> Array | None:
        is_time = dtype.kind in "mM"
        array = np.empty(self._n_rows, dtype)
        for case, where in self._cases:
            if case.kind in (_TIMES if is_time else NUMBERS) and case.key[0] in ("atom", "record"):
                numbers = self._numbers(case)
                values = numbers.view(f"{_TIMES[case.kind]}8[us]") if is_time else numbers
            elif case.kind in (type(None), type(pd.NaT)) or (is_time and case.kind in FLOATS):
                values = np.array("NaT" if is_time else "nan", dtype)
            else:
                return None
            if where is None:
                array[:] = values
            elif is_time:  # the other rows' counts may not fit the unit
                np.copyto(array, values, casting="unsafe", where=where)
            else:
                with np.errstate(all="ignore"):
                    array = np.where(where, values.astype(dtype, copy=False), array)
        return array

    def _texts(self, dtype: Any) -> Any:
        import pyarrow as pa

        present = [pair for pair in self._cases if pair[0].kind not in FLOATS | MARKERS.keys()]
        if [case.key for case, _ in present] != [("atom", str)]:
            return None
        ((case, where),) = present
        _, offsets, data = self._outputs[case.values].to_arrow().buffers()
        validity = None if where is None else pa.py_buffer(np.packbits(where, bitorder="little"))
        array = pa.Array.from_buffers(pa.large_string(), self._n_rows, [validity, offsets, data])
        return dtype.__from_arrow__(array)
