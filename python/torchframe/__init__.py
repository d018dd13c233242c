"""An Arrow-layout DataFrame that runs plain Python row functions at C speed."""

import typing as _typing

# Importing these adds their methods to Column and DataFrame.
from torchframe import _accessors, _late, _operators  # noqa: F401

# isort: split
from torchframe import _config, dtypes
from torchframe._config import show_config
from torchframe._core import Column, DataFrame, DeviceError, Row, get_num_threads, set_num_threads
from torchframe._explain import CompileError, Explanation

if _typing.TYPE_CHECKING:
    from torchframe import functional
    from torchframe._apply import apply
    from torchframe._dcor import (
        DcorTestResult,
        bcdcor,
        bcdcov,
        dcor,
        dcor_test,
        dcov,
        distance_matrix,
        pdcor,
    )
    from torchframe._exchange import from_arrow, from_pandas
    from torchframe._expressions import Expression, if_else, me, rowwise
    from torchframe._files import read_csv, read_ipc, read_parquet
    from torchframe._relations import GroupBy
    from torchframe._streams import Stream, StreamGroupBy, stream, unbatch
    from torchframe._tables import concat
    from torchframe._windows import Rolling
else:

    def __getattr__(name: str) -> object:
        return globals().setdefault(name, _late.load(name))

    def __dir__() -> list[str]:
        return sorted({*globals(), *_late.HOMES.keys() - {"pytorch"}})  # which needs torch


__version__ = "0.1.0"

column = Column
dataframe = DataFrame

__all__ = [
    "Column",
    "CompileError",
    "DataFrame",
    "DcorTestResult",
    "DeviceError",
    "Explanation",
    "Expression",
    "GroupBy",
    "Rolling",
    "Row",
    "Stream",
    "StreamGroupBy",
    "apply",
    "bcdcor",
    "bcdcov",
    "column",
    "concat",
    "dataframe",
    "dcor",
    "dcor_test",
    "dcov",
    "distance_matrix",
    "dtypes",
    "from_arrow",
    "from_pandas",
    "functional",
    "get_num_threads",
    "if_else",
    "me",
    "pdcor",
    "read_csv",
    "read_ipc",
    "read_parquet",
    "rowwise",
    "set_num_threads",
    "show_config",
    "stream",
    "unbatch",
]

_config.configure()
