"""An Arrow-layout DataFrame that runs plain Python row functions at C speed."""

from torchframe import _config
from torchframe._config import show_config
from torchframe._core import get_num_threads, set_num_threads

__version__ = "0.1.0"

__all__ = [
    "get_num_threads",
    "set_num_threads",
    "show_config",
]

_config.configure()
