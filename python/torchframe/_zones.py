"""Arrow's names of time zones to tzinfo objects, and back."""

import re
from datetime import UTC, timedelta, timezone, tzinfo

__all__ = ["find", "name_of"]

_MINUTE = timedelta(minutes=1)


def find(name: str) -> tzinfo:
    """The zone called `name`: one in the IANA database, or an offset from UTC."""
    if not isinstance(name, str):
        raise TypeError(f"tz must be a str such as 'Asia/Tokyo' or '+09:00', not {name!r}")
    if name == "UTC":
        return UTC
    if match := re.fullmatch(r"([+-])([01][0-9]|2[0-3])(?::?([0-5][0-9]))?", name):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)

    import zoneinfo

    try:
        return zoneinfo.ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise ValueError(
            f"unknown time zone {name!r}; use a name such as 'Asia/Tokyo' or an offset such as "
            "'+09:00' (a system without a zone database needs the tzdata package)"
        ) from None


def name_of(zone: tzinfo) -> str:
    """The name of `zone`; "UTC", which keeps every instant, if it has none that Arrow knows."""
    for attribute in ("key", "zone"):  # zoneinfo's and pytz's
        if isinstance(name := getattr(zone, attribute, None), str):
            try:
                find(name)
            except ValueError:
                break
            return name
    try:
        offset = zone.utcoffset(None)
    except (AttributeError, TypeError):  # a zone whose offset varies may insist on a datetime
        return "UTC"
    if not offset or offset % _MINUTE:
        return "UTC"
    hours, minutes = divmod(abs(offset) // _MINUTE, 60)
    return f"{'-' if offset.days < 0 else '+'}{hours:02}:{minutes:02}"
