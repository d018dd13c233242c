"""Which encoding a file is in, when the caller does not say."""

import codecs
import re
from contextlib import suppress

__all__ = ["announced_encoding", "guess_encoding", "suggest_encoding"]

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # which starts as UTF-16's does
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}

# The detector weighs prose, and takes "£5" or "São Paulo" for Japanese. So Windows-1252 is known
# by what it lacks: unassigned or rare characters, long runs of them, and a sign inside a word.
_NOT_WESTERN = re.compile(
    rb"[\x81-\x83\x86-\x89\x8d\x8f\x90\x98\x9d\x9f]|[\x80-\xff]{4}"
    rb"|[A-Za-z\xc0-\xff][\xa1-\xa9\xaf\xb1\xb3\xb9\xbc-\xbf][a-z\xe0-\xff]"
)
_JAPANESE_WORD = re.compile("(?<![A-Za-z])[\\u3040-\\u30ff\\u4e00-\\u9fff\\uff66-\\uff9f](?![a-z])")


def announced_encoding(head: bytes) -> str | None:
    """By a byte-order mark, or by the zeros of UTF-16 without one."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    even, odd = head[::2].count(0), head[1::2].count(0)
    encoding = "utf-16-be" if even > odd else "utf-16-le"
    has_wide_breaks = head[:-1].count(b"\n") <= head.count("\n".encode(encoding))
    return encoding if has_wide_breaks and abs(even - odd) > len(head) / 8 else None


def guess_encoding(lines: bytes) -> str | None:
    """For the first lines that are not ASCII. None if it is uncertain."""
    with suppress(UnicodeDecodeError):
        lines.decode()
        return "utf-8"
    as_utf8 = lines.decode(errors="ignore")
    faults = len(lines) - len(as_utf8.encode())
    if len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) >= faults:
        return "utf-8"  # but damaged, which reading will report
    if not _NOT_WESTERN.search(lines):
        return "cp1252"
    # One accented letter of a DOS code page, and the letter after it, make a character too.
    is_japanese = _JAPANESE_WORD.search(lines.decode("cp932", "ignore"))
    return _detect(lines, ["cp932"]) if is_japanese else None


def suggest_encoding(lines: bytes) -> str | None:
    return _detect(lines, None)


def _detect(lines: bytes, among: list[str] | None) -> str | None:
    from charset_normalizer import from_bytes

    telling = b"".join(re.findall(rb"(?m)^[^\n\x80-\xff]*+[\x80-\xff].*\n", lines)[:200])
    best = from_bytes(telling, cp_isolation=among, preemptive_behaviour=False).best()
    return str(best.encoding) if best else None
