"""The note that an exception from a row function carries to its caller."""

import reprlib

__all__ = ["note_row"]

_NULL_REMEDIES = (
    "A null arrives as None: test for it with `is None`, or skip such rows with "
    "na_action='ignore' (on a frame, together with columns=)."
)


def note_row(error: Exception, position: int, values: dict[str | None, object]) -> None:
    """`values` are those that the function read, by column; a lone column has no name."""
    read = ", ".join(
        f"{'the value' if name is None else repr(name)} is {reprlib.repr(value)}"
        for name, value in values.items()
    )
    note = f"In row {position}, where {read}." if read else f"In row {position}."
    if isinstance(error, TypeError | AttributeError) and None in values.values():
        note += f" {_NULL_REMEDIES}"
    error.add_note(note)
