"""cumsum."""

from torchframe import _core
from torchframe import dtypes as dt
from torchframe._core import Column, DataFrame, frame_parts
from torchframe._methods import method
from torchframe._parts import with_columns
from torchframe._types import NUMBERS

__all__: list[str] = []


@method(DataFrame)
def cumsum(self: DataFrame) -> DataFrame:
    """The running sums of each column."""
    columns = frame_parts(self)[0]
    for name, column in columns.items():
        _require_summable(column, f"column {name!r}")
    for name, column in columns.items():
        try:
            columns[name] = _core.cumsum(column)
        except OverflowError as error:
            raise OverflowError(f"column {name!r}: {error}") from None
    return with_columns(self, columns)


@method(Column, name="cumsum")
def cumsum_values(self: Column) -> Column:
    """The running sums. A null stays null and adds nothing; integer overflow raises."""
    _require_summable(self, "this column")
    return _core.cumsum(self)


def _require_summable(column: Column, called: str) -> None:
    dtype = column.dtype
    if not (dtype in NUMBERS or dtype == dt.null or isinstance(dtype, dt.Duration)):
        raise TypeError(f"cumsum() needs numbers or durations, but {called} is {dtype}")
