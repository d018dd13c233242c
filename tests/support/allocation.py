"""Fails each allocation of an operation in turn."""

import gc
import itertools

from torchframe import _core


def freeze_heap():
    """Sets aside all that is alive, so that a collection takes microseconds."""
    gc.collect()
    gc.freeze()


def audited(operation, fail_at=0):
    """Gives the allocations tried, and the blocks allocated less those freed."""
    _core.audit_start(fail_at)
    try:
        operation()
    finally:
        counts = _core.audit_stop()
    return counts


def survives_failed_allocations(operation, *, describe=None, most=None, cycles=False):
    """Asserts that every failure is a MemoryError and that nothing is left allocated.

    With `describe`, which makes a result comparable, the call after the failures must be right too.
    `most` spreads only so many failures over the call, and `cycles` lets the collector free blocks.
    Gives the number of failures.
    """
    describe = describe or (lambda result: None)
    expected = describe(operation())  # fills caches, which are not leaks
    gc.collect()
    step = max(1, -(-audited(operation)[0] // most)) if most else 1
    outcomes = []

    def attempt():
        try:
            outcomes.append([operation()])
        except MemoryError:
            outcomes.append([])

    def judge():
        for result in outcomes.pop():
            assert describe(result) == expected, "the result is wrong after failed allocations"

    for failures, fail_at in enumerate(itertools.count(1, step)):
        tried, outstanding = audited(attempt, fail_at)
        failed = not outcomes[0]
        outstanding += audited(judge)[1]
        if outstanding and cycles:
            outstanding += audited(gc.collect)[1]
        assert outstanding == 0, f"failing allocation {fail_at} leaked {outstanding} blocks"
        assert failed == (fail_at <= tried), f"failing allocation {fail_at} went unreported"
        if not failed:
            assert tried > 0
            return failures
