"""Lags, running totals, ranks and rolling windows. Importing this adds them as methods."""

from torchframe._windows import columns  # noqa: F401
from torchframe._windows.rolling import Rolling

__all__ = ["Rolling"]
