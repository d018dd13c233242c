"""The note that an exception from a row function carries to its caller."""

import reprlib

__all__ = ["note_row"]

_NULL_REMEDIES = (
    "A null arrives as None: test for it with `is None`, or skip such rows with "
    "na_action='ignore' (on a frame, together with columns=)."
)


def note_row(
    error: Exception, position: int, values: dict[str | None, object], partial: bool, by_row: bool
) -> None:
    """`values` are those that the function read, or if `partial` some of them, by column."""
    read = ", ".join(
        f"{'the value' if name is None else repr(name)} is {reprlib.repr(value)}"
        for name, value in values.items()
    )
    where = f", where{', among others,' * partial} {read}" if read else ""
    note = f"In row {position}{where}."
    message = str(error) if isinstance(error, TypeError | AttributeError) else ""
    if None in values.values() and ("None" in message or "ufunc" in message):
        note += f" {_NULL_REMEDIES}"
    elif by_row and not values and "required positional argument" in message:
        note += " Without columns=, the function gets one argument: the row."
    error.add_note(note)
