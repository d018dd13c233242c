"""Fails each allocation of an operation in turn."""

import gc
import itertools

from torchframe import _core


def survives_failed_allocations(operation):
    """Asserts that every failure is a MemoryError and that nothing is left allocated."""
    operation()  # fills caches, which are not leaks
    gc.collect()
    for fail_at in itertools.count(1):
        _core.audit_start(fail_at)
        try:
            operation()
            failed = False
        except MemoryError:
            failed = True
        finally:
            tried, outstanding = _core.audit_stop()
        assert outstanding == 0, f"failing allocation {fail_at} leaked {outstanding} blocks"
        assert failed == (fail_at <= tried), f"failing allocation {fail_at} went unreported"
        if not failed:
            assert tried > 0
            return
