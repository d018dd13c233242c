"""pandas' own `apply`, sooner. Nothing below this module is imported until it is used.

route    chooses between the machine, our interpreter and pandas
sources  what pandas would pass to the function, and what it would make of the results
cells    one column of those values
reads    which cells a function's code reads from its row
results  from the machine's outputs to a Series
"""

from collections.abc import Callable
from typing import Any

from torchframe._exchange.common import is_instance
from torchframe._first_use import import_part

__all__ = ["apply"]


def apply(obj: Any, fn: Callable[..., Any]) -> Any:
    """What `obj.apply(fn, axis=1)` gives for a pandas DataFrame, or `obj.apply(fn)` for a Series.

    Values, dtype, index, exceptions and side effects are pandas' own. Only the columns that `fn`
    reads are converted, and whatever is not reproduced here runs through pandas.
    """
    if not is_instance(obj, "pandas", "DataFrame", "Series"):
        is_ours = type(obj).__module__.partition(".")[0] == "torchframe"
        raise TypeError(
            f"apply needs a pandas DataFrame or Series, not {type(obj).__name__}"
            + "; for torchframe's own, use obj.map(fn)" * is_ours
        )
    return import_part("_apply.route").run(obj, fn).result
