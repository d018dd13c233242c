"""The parts that are imported on first use, with the names and the methods that each provides."""

from typing import Any

from torchframe._core import Column, DataFrame, Row
from torchframe._first_use import import_part
from torchframe._methods import defer

__all__ = ["HOMES", "load"]

_NAMES = {
    "_apply": "apply",
    "_dcor": "DcorTestResult bcdcor bcdcov dcor dcor_test dcov distance_matrix pdcor",
    "_exchange": "from_arrow from_pandas",
    "_files": "read_csv read_ipc read_parquet",
    "_relations": "GroupBy",
    "_streams": "Stream StreamGroupBy stream unbatch",
    "_tables": "concat",
    "_windows": "Rolling",
    "_expressions": "Expression if_else me rowwise",
}
HOMES = {name: module for module, names in _NAMES.items() for name in names.split()}
HOMES |= {"functional": "functional", "pytorch": "pytorch"}

defer("_dcor", [DataFrame], "dcor")
defer("_devices", [DataFrame, Column], "to")
defer("_display", [DataFrame, Column], "__repr__ _repr_html_")
defer("_display", [Row], "__repr__")
defer(
    "_exchange",
    [DataFrame, Column],
    "to_arrow to_numpy to_pandas __array__ __arrow_c_array__ __arrow_c_schema__ __arrow_c_stream__ "
    "__copy__ __deepcopy__ __dlpack__ __dlpack_device__ __reduce_ex__",
)
defer("_files", [DataFrame], "to_csv to_ipc to_parquet")
defer("_relations", [DataFrame], "groupby join")
defer("_relations", [Column], "isin unique")
defer(
    "_relations",
    [DataFrame, Column],
    "all any count describe drop_duplicates max mean median min nunique quantile sort std sum "
    "value_counts var",
)
defer("_streams", [DataFrame, Column], "batch")
defer("_tensors", [DataFrame, Column], "to_tensor")
defer("_tables", [DataFrame], "drop rename reorder")
defer(
    "_tables",
    [DataFrame, Column],
    "append cumsum drop_null explode random_split sample shuffle",
)
defer("_expressions", [DataFrame], "assign select where")
defer("_expressions", [DataFrame, Column], "abs cast ceil clip fill_null floor is_null log round")
defer("_transform", [DataFrame], "apply")
defer("_transform", [DataFrame, Column], "transform")
defer("_windows", [Column], "bfill cummax cummin diff ffill rank rolling shift")
defer("_ufuncs", [Column], "__array_ufunc__")


def load(name: str) -> Any:
    """One of the package's own names."""
    if name not in HOMES:
        hint = "" if name.startswith("_") else import_part("_habits").hint_for("torchframe", name)
        raise AttributeError(f"module 'torchframe' has no attribute {name!r}{hint}")
    module = import_part(HOMES[name])
    return module if HOMES[name] == name else getattr(module, name)
