"""Row functions that use `re`, against CPython."""

import re
import subprocess
import sys
import warnings
from functools import partial

import pytest

import torchframe as ta
from support.oracle import check

TEXTS = ta.Column(
    [
        "",
        "a",
        "Braund, Mr. Owen Harris",
        "Order #1234 of 2024-03-05, 17 items; order #9 of 1999-12-31",
        "naïve CAFÉ ٣٤ 東京 👍 straße",
        "key=value; other = 2 ;flag",
        "line one\nLINE two\n\nend\n",
        "back\\slash a.b*c (x) [y] $1",
        "  ",
        "word " * 40 + "42",
        None,
    ]
)
DATE = re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)(?:-(?P<day>3\d))?")
WORD = re.compile(r"\w+")
FLAGS = re.IGNORECASE | re.MULTILINE
STOPS = ["of", "a.b", "東京"]
LABELS = [(r"\d{%d}" % n, f"{n} digits") for n in range(9, 0, -1)]  # noqa: UP031
CLEANERS = [(re.compile(r"\s+"), " "), (re.compile(r"[^\w ]"), ""), (re.compile(r"(\d)\d+"), r"\1")]
NAMES = {"Mr": "Mister", "a": "one", "東京": "Tokyo"}
find_words = WORD.findall
squeeze = partial(re.sub, r"\s+", " ")


def first_label(s):
    for pattern, label in LABELS:
        if re.search(pattern, s):
            return label
    return "none"


def cleaned(s):
    for pattern, replacement in CLEANERS:
        s = pattern.sub(replacement, s)
    return s


def year_or_zero(s):
    try:
        return len(DATE.search(s).group("year"))
    except (AttributeError, TypeError):
        return 0


def second_number(s):
    try:
        return re.findall(r"\d+", s)[1]
    except IndexError:
        return "none"


def missing_group(s):
    try:
        return WORD.search(s)[1]
    except IndexError:
        return "no such group"


def longest_match(s):
    best = None
    for found in WORD.finditer(s):
        if best is None or len(found[0]) > len(best[0]):
            best = found
    return best and best.span()


def strip_brackets(s):
    while found := re.search(r"[(\[](\w)[)\]]", s):
        s = s[: found.start()] + found[1] + s[found.end() :]
    return s


def expand_name(found):
    return NAMES.get(found[0], found[0])


COMPILED = [
    lambda s: bool(re.search(r"\d", s)),
    lambda s: re.match(r"[A-Z]", s) is None,
    lambda s: re.fullmatch(r"\s*", s) != None,  # noqa: E711
    lambda s: not WORD.fullmatch(s),
    lambda s: isinstance(WORD.match(s), re.Match),
    lambda s: re.search(pattern="line", string=s, flags=re.I | re.M) is not None,
    lambda s: re.findall(r"^line \w+$", s, FLAGS),
    lambda s: re.findall(r"(?im)^line", s, 0),
    lambda s: re.findall(r"\w+ .", s, re.A + re.S),
    lambda s: re.findall("line", s, re.I if len(s) % 2 else 0),
    lambda s: re.findall(r" \d+  # digits", s, re.X),
    lambda s: re.compile(r"\d+").findall(s),
    lambda s: re.findall(WORD, s),
    lambda s: re.compile(WORD).findall(string=s),
    lambda s: re.findall(r"\d" if "#" in s else r"[aeiou]", s),
    lambda s: len(re.findall(r"\d+", s)),
    lambda s: re.findall(r"\d+", s)[-1],
    lambda s: re.findall(r"(\w+) ?= ?(\w+)", s),
    lambda s: [year for year, _, day in DATE.findall(s) if day],
    lambda s: len(DATE.findall(s)),
    lambda s: DATE.search(s).group(),
    lambda s: (m := DATE.search(s)) and m.group("year", 2, "day"),
    lambda s: (m := DATE.search(s)) and m.groups(),
    lambda s: (m := DATE.search(s)) and m.groups(default="?"),
    lambda s: (m := DATE.search(s)) and m.groupdict(),
    lambda s: (m := DATE.search(s)) and m.groupdict("")["day"],
    lambda s: (m := DATE.search(s)) and m["month"] + m[True],
    lambda s: (m := DATE.search(s)) and (m.start(), m.end(1), *m.span("day")),
    lambda s: (m := DATE.search(s)) and m.expand(r"\g<day>/\2\n"),
    lambda s: (m := DATE.search(s)) and (m.string, m.re.pattern, m.re.groups, m.re.flags),
    lambda s: (m := DATE.search(s) or WORD.search(s)) and m[0],
    lambda s: (m := WORD.search(s) or WORD.search("fallback")) and m.span(),
    lambda s: [m.span() for m in WORD.finditer(s)],
    lambda s: [m.end() for m in list(re.finditer(r"\d*", s))],
    lambda s: sum(1 for _ in re.finditer("", s)),
    lambda s: [bool(WORD.fullmatch(word)) for word in s.split()],
    lambda s: re.split(r"\s*[;,]\s*", s),
    lambda s: re.split(r"(\W)", s, maxsplit=2),
    lambda s: WORD.split(s, len(s) % 4 - 1),
    lambda s: re.sub(r"\s+", " ", s),
    lambda s: re.sub(r"[aeiou]", "", s, count=2, flags=re.I),
    lambda s: DATE.sub(r"\3.\g<month>.\g<1>\t\\", s),
    lambda s: WORD.sub(s[-2:], s, len(s) % 4 - 1),
    lambda s: WORD.subn("_", s),
    lambda s: re.subn(r"\w", "_", s, count=len(s) % 5 - 1),
    lambda s: WORD.sub(lambda m: m[0].upper(), s),
    lambda s: WORD.sub(expand_name, s),
    lambda s: DATE.sub(lambda m: m["day"], s),
    lambda s: WORD.subn(lambda m: m[0][::-1], s, len(s) % 4 - 1),
    lambda s: re.sub(r"\d*", lambda m: "-", s, count=3),
    lambda s: WORD.sub(lambda m: len(m[0]), s),
    lambda s: [m and m.span() for m in (re.search("a", s), re.match("a", s), re.fullmatch("a", s))],
    lambda s: re.sub("東京", "Tokyo", s) + re.sub("a", "", s, count=1) + re.sub("e", r"<\g<0>>", s),
    lambda s: re.search("\ud800", s) is None,
    lambda s: re.escape(s),
    lambda s: re.findall("|".join(map(re.escape, STOPS)), s),
    lambda s: bool(re.search(r"(?=(a)|b)", s)),
    lambda s: re.search("(", s),
    lambda s: re.search(None, s),
    lambda s: re.search(WORD, s, re.I),
    lambda s: WORD.sub(r"\1", s),
    lambda s: WORD.sub(None, s),
    lambda s: WORD.sub("", s, 1.0),
    lambda s: WORD.search(len(s)),
    first_label,
    cleaned,
    year_or_zero,
    second_number,
    missing_group,
    longest_match,
    strip_brackets,
    find_words,
    squeeze,
]

REFUSED = [
    (lambda s: bool(re.search(re.escape(s[:2]), s)), "a pattern that depends on the row"),
    (lambda s: bool(re.search("a", s, len(s) & 2)), "flags that depend on the row"),
    (lambda s: re.findall(r"(?:a*)*b", s), "repeats what may be empty"),
    (lambda s: re.findall(r"(a)?(?(1)b|c)", s), "a pattern with a condition"),
    (lambda s: re.findall(r"(?i)(a)\1", s), "a backreference that ignores case"),
    (lambda s: (m := re.search(r"(?=(a)|b)", s)) and m[1], "optional or repeated in a lookaround"),
    (lambda s: (m := DATE.search(s)) and m[len(s) % 2], "a group chosen by a computed int"),
    (lambda s: (m := DATE.search(s)) and m.lastgroup, "Match.lastgroup"),
    (lambda s: bool(WORD.search(s, 2)), "Pattern.search() with these arguments"),
    (lambda s: re.findall("(a)" * 70, s), "this many groups"),
    (lambda s: WORD.sub("\ud800", s) == s, "a lone surrogate"),
    (lambda s: WORD.search(s), "a result of type Match"),
]


def line_of(function):
    return f"line-{function.__code__.co_firstlineno}" if hasattr(function, "__code__") else "other"


@pytest.mark.parametrize("function", COMPILED, ids=line_of)
def test_compiles_to_what_re_gives(function):
    check(TEXTS, function)


@pytest.mark.parametrize(("function", "reason"), REFUSED)
def test_what_cannot_be_exact_is_left_to_re(function, reason):
    explained = check(TEXTS, function, 1, compiles=False)
    assert any(reason in each for each in explained.interpreted_lines.values())


@pytest.mark.parametrize(
    ("function", "rows"),
    [
        (lambda s: re.sub("a", s, "banana"), ["x", r"\g<0>\n"]),
        (lambda s: re.split("(-)|,", s), ["a-b", "a,b"]),
        (lambda s: re.findall("(?:ab)*a", s), ["aba", "ab" * 5000]),
    ],
    ids=["a template in the data", "None among the parts", "too many choices"],
)
def test_rare_rows_are_handed_back(function, rows):
    assert check(ta.Column(rows), function, 0.5).handed_back == 1


def test_what_re_warns_of_still_warns():
    column = ta.Column(["a b c"] * 3000)
    with pytest.warns(FutureWarning, match="nested set"):
        re.purge()
        assert column.map(lambda s: len(re.findall("[[a]", s)))[0] == 1
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert column.map(lambda s: re.sub(" ", "", s, 1))[0] == "ab c"  # noqa: B034
    assert len(caught) == (len(column) if sys.version_info >= (3, 13) else 0)


def test_a_rebound_pattern_is_seen():
    def count(s):
        return len(pattern.findall(s))

    for source, expected in (("a", 3), ("n", 2), ("(?i)B", 1)):
        pattern = re.compile(source)
        assert ta.Column(["banana"]).map(count, compile="always")[0] == expected


def test_work_that_outgrows_the_text_stays_compiled():
    check(ta.Column(["a" * 1000, "a" * 1000 + "!b"]), lambda s: bool(re.search(r"\w.*\wb|!b", s)))


def run(script):
    command = [sys.executable, "-c", f"import re, signal, sys, torchframe as ta\n{script}"]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=True).stdout


@pytest.mark.parametrize(("size", "rows"), [(60, 1), (60, 100_000), (20, 500_000), (500, 1000)])
def test_catastrophic_backtracking_can_be_interrupted(size, rows):
    script = f"""
column = ta.Column(["a" * {size} + "!"] * {rows})
matches = lambda s: bool(re.match(r"(?:a+)+$", s))
ta.Column(["a"]).map(matches, compile="always")  # so that the signal meets no import
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.2)
try:
    column.map(matches, compile="always")
except KeyboardInterrupt:
    print("interrupted")
"""
    assert run(script) == "interrupted\n"


def test_the_translator_is_imported_only_for_a_pattern():
    script = """
column = ta.Column(["a"])
for function in (lambda s: print(s.lower()), lambda s: len(re.findall("a", s))):
    column.explain(function)
    print("torchframe._compiler.regex" in sys.modules)
"""
    assert run(script).split() == ["False", "True"]


def test_a_method_kept_in_a_variable():
    search = DATE.search
    check(TEXTS, lambda s: s is not None and bool(search(s)))
    check(TEXTS[:-1], WORD.findall)


def test_a_compiled_pattern_does_not_wait_for_other_families():
    script = """
word = re.compile("a")
print(ta.Column(["a"]).map(lambda s: word.sub("b", s), compile="always")[0])
print("torchframe._compiler.dates" in sys.modules)
"""
    assert run(script).split() == ["b", "False"]
