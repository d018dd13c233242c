"""int() and float() in row functions, and casts from text, against CPython's.

The input is a byte that picks the base, and then a text on each line.
"""

import math

import torchframe as ta
from support.oracle import bits, outcome
from torchframe import dtypes as dt

BASES = [10, 0, 2, 8, 16, 36, 3]


def seeds():
    texts = [
        "0\n-12\n +1_000 \n007\n0_0\n1__0\n١٢٣\n\u20031\n\x1c5",
        "0x_fF\n0o17\n-0b101\nzZ\n0b\n00",
        "9223372036854775807\n-9223372036854775808\n18446744073709551615\n18446744073709551616",
        "1.5\n-.5e-3\n1.\n1_0.0_1e1_0\ninf\n-Infinity\n+nan\n1e\n１.５",
        "1.7976931348623158e308\n1.797693134862315808e308\n2.4703282292062328e-324\n1e-400",
        "9007199254740993\n9007199254740992.9999999999999999999\n2.2250738585072011e-308",
        "1.00000000000000011102230246251565404236316680908203125\n0." + "0" * 70 + "1e71",
    ]
    return [bytes([base]) + text.encode() for text in texts for base in (0, 1, 4)]


def as_int(text, base):
    try:
        value = int(text, base)
    except ValueError:
        return None
    return str(value)


def as_float(text):
    try:
        return float(text)
    except ValueError:
        return None


def check(data):
    texts = data[1:].decode(errors="ignore").split("\n")
    base = BASES[sum(data[:1]) % len(BASES)]
    frame = ta.DataFrame({"text": texts, "base": [base] * len(texts)})
    integers = frame.map(as_int, columns=["text", "base"], compile="always")
    assert integers.to_pylist() == [as_int(text, base) for text in texts]
    floats = frame["text"].map(as_float, compile="always")
    assert bits(floats.to_pylist()) == bits([as_float(text) for text in texts])

    for row, text in enumerate(texts[:12]):
        whole, real = outcome(int, text), as_float(text)
        is_int = isinstance(whole, int)
        overflows = real is not None and math.isinf(real) and "n" not in text.lower()
        for dtype, wanted in [
            (dt.int64, whole if is_int and -(2**63) <= whole < 2**63 else None),
            (dt.uint64, whole if is_int and 0 <= whole < 2**64 else None),
            (dt.float64, None if overflows else real),
        ]:
            try:
                got = frame["text"][row : row + 1].cast(dtype)[0]
            except (ValueError, OverflowError):
                assert wanted is None or not text.isascii(), (text, dtype)
            else:
                assert bits(got) == bits(wanted), (text, dtype)
