"""On Python 3.11, functools' cached_property has a lock that a forked child may never get."""

import re
from pathlib import Path

import torchframe as ta


def test_no_module_takes_the_one_with_a_lock():
    theirs = re.compile(r"from functools import .*cached_property|functools\.cached_property")
    sources = Path(ta.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if theirs.search(path.read_text("utf-8"))] == [
        "_cached.py"
    ]
