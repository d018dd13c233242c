"""Values to text and back, against CPython."""

import math
import struct
from collections import namedtuple
from decimal import Decimal, localcontext
from random import Random

import numpy as np
import pytest

import torchframe as ta
from support.oracle import check, compiled, mapped
from support.texts import SEEDS, TEXTS, catching, of_row, of_value

INTS = [0, 1, -1, 7, -42, 255, 999, 1000, -1234, 65536, 10**8, -(10**16), 2**63 - 1, -(2**63)]
FLOATS = [
    *(0.0, -0.0, 1.0, -1.5, 0.5, 2.5, 0.125, 0.1, 1 / 3, 2.675, 999.995, 9.9999995, -1234567.891),
    *(1e-4, 9.9e-5, 1e-7, -1e-7, 1e8, 1e15, 1e16, 1e22, 1e23, 5e-324, 1.7976931348623157e308),
    *(math.inf, -math.inf, math.nan),
]
COLUMNS = {
    "int": ta.Column([*INTS, None]),
    "float": ta.Column([*FLOATS, None]),
    "bool": ta.Column([True, False, None]),
    "str": ta.Column([*TEXTS, None]),
}
Point = namedtuple("Point", "x y")

ANY_TYPE = [
    *("str(x)", "repr(x)", "ascii(x)", "format(x)", "str() + format(x, '')", "f'{x}'"),
    *("f'<{x!r}|{x!s:>9}|{x!a:.3}>'", "f'{x}{x}-{x}+{x}{x}'", "f'{x=}'", "f'{x:^12}'"),
    *("f'{x:*<{3 + 4}}'", "f'{x:d}'", "f'{x:.2f}'", "f'{x:s}'", "f'{x:,}'", "f'{x:q}'"),
    *("str([x, 1, 'é'])", "repr((x,))", "ascii([(x, None), ()])", "f'{[x] * 3}'", "f'{[x]:5}'"),
    *("'{} and {}'.format(x, 2)", "'{1}{0}{1!r}'.format(x, 'a')", "'{{{a}}}'.format(a=x)"),
    *("'{:{}{}}'.format(x, '>', 8)", "'{0[0]}/{k[a]}'.format([x], k={'a': x})"),
    *("'{0.y}'.format(Point(1, x))", "'{a:5}'.format_map({'a': x})", "'{0}'.format_map({0: x})"),
    *("'{}{}'.format(x)", "'{b}'.format(a=x)", "'{}{0}'.format(x)", "'{0}{}'.format(x)"),
    *("'{'.format(x)", "'{:d}}'.format(x)", "'{!z}'.format(x)", "'{:{:{}}}'.format(x, 1, 2)"),
    *("'{0.nothing}'.format(x)", "('{}' if x else '-{}').format(x)", "str.format('{}', x)"),
    *("'%s' % x", "'%r%%' % x", "'%-7a|%7.2s|%.s' % (x, x, x)", "'%(a)s %(a)5r' % {'a': x}"),
    *("'%s %s' % x", "'%s' % (x, x)", "'%s' % [x]", "'%s:%s' % Point(x, 1)", "'%%' % ()"),
    *("'%(b)s' % {'a': x}", "'%.1f' % x", "'%#x' % x", "hex(x)", "oct(x)", "bin(x)"),
]


@pytest.mark.parametrize("expression", ANY_TYPE)
def test_writing_any_type(expression):
    function = of_value(expression, Point=Point)
    for column in COLUMNS.values():
        check(column, function)
        check(column, catching(function))


@pytest.mark.parametrize("template", ["%", "%y", "%5%", "a", "%(a", "%c", "%3c", "%d", "%ld"])
def test_faulty_templates_raise_as_in_cpython(template):
    for column in COLUMNS.values():
        function = of_value("template % x", template=template)
        check(column, function, 0.5, compiles=None)
        check(column, catching(function), 1.0, compiles=None)


def test_rows_fill_templates():
    frame = ta.DataFrame({"a": [1, None], "b": ["x", "é"]})
    for expression in (
        *("'{a}{b}'.format(**x)", "'{}{}'.format(*x)", "'{a}{b}'.format_map(x)"),
        *("'{0.a}{0[b]}'.format(x)", "'%(a)s%(b)s' % x", "'%s%s' % tuple(x)"),
    ):
        check(frame, of_value(expression))


@pytest.mark.parametrize(
    "expression", ["x.format(1)", "x % 1", "format(len(x), 'n')", "'%*d' % (3, len(x))"]
)
def test_other_templates_are_interpreted(expression):
    check(ta.Column(["{}%d"]), of_value(expression), 1.0, compiles=False)


@pytest.mark.parametrize("kind", ["np.float64", "np.int64", "np.bool_"])
def test_numpy_scalars(kind):
    column = ta.Column({"np.float64": FLOATS, "np.int64": INTS, "np.bool_": [True, False]}[kind])
    value = "(x & ONE)" if kind == "np.bool_" else "(x * ONE)"
    for expression in ("str(v)", "repr(v)", "f'{v}|{v:9}|{v:.3e}'", "'%s %5.1f' % (v, v)"):
        function = of_value(expression.replace("v", value), ONE=eval(kind)(1))
        if np.__version__.startswith("2.0."):  # whose print options no guard can read
            check(column, function, 1.0, compiles=None)
        else:
            check(column, function, 0.3)
    check(column, of_value(f"{value}.item()", ONE=eval(kind)(1)), 0.3)


def test_numpy_print_options_are_seen():
    column, function = ta.Column([1 / 3]), of_value("f'{x * ONE!r} {x * ONE!s}'", ONE=np.float64(1))
    for legacy in (False, "1.25", "1.13", False):
        with np.printoptions(legacy=legacy):
            assert compiled(column, function) == mapped(column, function, compile="never")


@pytest.mark.parametrize("name", ["is_integer", "bit_length", "bit_count"])
def test_number_methods(simd, name):
    for kind in ("int", "float", "bool"):
        check(COLUMNS[kind], of_value(f"x.{name}()"))


# ---- Generated ----


def random_float(random):
    return random.choice(
        [
            random.choice(FLOATS),
            struct.unpack("d", random.randbytes(8))[0],
            round(random.uniform(-1e4, 1e4), random.randrange(8)),
            random.randrange(10**6) / 2 ** random.randrange(12),
            random.randrange(1000) * 10.0 ** random.randint(-30, 30),
            math.nextafter(2.0 ** random.randint(-1074, 1023), random.choice([0, math.inf])),
        ]
    )


def random_int(random):
    return (
        random.choice(INTS)
        if random.random() < 0.2
        else random.getrandbits(random.randint(1, 63)) * random.choice([1, -1])
    )


def perhaps(random, chance, *options):
    return str(random.choice(options)) if random.random() < chance else ""


def random_spec(random, types):
    return "".join(
        [
            perhaps(random, 0.4, *[fill + align for fill in ("", *"*0é👍<") for align in "<>^="]),
            perhaps(random, 0.3, *"+- "),
            perhaps(random, 0.1, "z"),
            perhaps(random, 0.2, "#"),
            perhaps(random, 0.2, "0"),
            perhaps(random, 0.5, *range(1, 25), 40, 100),
            perhaps(random, 0.3, *",_"),
            perhaps(random, 0.5, *[f".{n}" for n in (*range(20), 0, 1, 2, 2, 30, 340)]),
            perhaps(random, 0.8, *types),
        ]
    )


MAKERS = {
    "int": (random_int, "ddddbxXoefg%"),
    "float": (random_float, "eEffFgG%"),
    "bool": (lambda random: random.random() < 0.5, "dxfc"),
    "str": (lambda random: random.choice(TEXTS), "s"),
}


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_generated_specs(seed, kind):
    random, (make, types) = Random(f"{seed} {kind}"), MAKERS[kind]
    values = [make(random) for _ in range(3000)]
    specs = [random_spec(random, types) for _ in values]
    check(ta.DataFrame({"x": values, "s": specs}), of_row("format(x, s)", "xs"))
    column = ta.Column(values[:60])
    for spec in specs[:40]:
        check(column, catching(of_value(f"f'{{x:{spec}}}'")), context=spec)


@pytest.mark.parametrize("kind", MAKERS)
@pytest.mark.parametrize("seed", SEEDS)
def test_generated_directives(seed, kind):
    random = Random(f"{seed} {kind}")
    column = ta.Column([MAKERS[kind][0](random) for _ in range(60)])
    for _ in range(50):
        flags = "".join(random.choices("-+ #0", k=random.randrange(4)))
        width, precision = perhaps(random, 0.6, *range(1, 25)), perhaps(random, 0.5, "", *range(20))
        point = "." if precision or random.random() < 0.1 else ""
        template = f"<%{flags}{width}{point}{precision}{random.choice('diuoxXeEfFgGrsa')}>"
        beyond_int64 = 0.7 if kind == "float" and template[-2] in "diu" else 0.0
        check(column, of_value("template % x", template=template), beyond_int64, context=template)


@pytest.mark.parametrize("width", range(10))
def test_everyday_specs_at_each_power_of_ten(width):
    near = [
        sign * 10**power + step for power in range(10) for step in (-1, 0, 1) for sign in (1, -1)
    ]
    check(ta.Column(near), of_value(f"f'{{x:0{width}d}} {{x:0{width}}} {{x:0{width}x}}'"))
    floats = ta.Column([n + part for n in near for part in (0, 0.5, 0.9996, 1 - 10**-width / 2)])
    check(floats, of_value(f"f'{{x:.{width}f}} {{x:,.{width}f}}'"))


@pytest.mark.parametrize("seed", SEEDS)
def test_floats_round_trip(seed):
    random = Random(seed)
    column = ta.Column([random_float(random) for _ in range(5000)])
    check(column, repr)
    check(column, lambda x: float(str(x)), 0.01)
    for spec in (".17g", ".25e", ".2f", ",.2f", ".0f", ".7f", ",.0f", ".1%"):
        check(column, of_value(f"f'{{x:{spec}}}'"))
    check(column.map(lambda x: f"{x:.25e}"), float, 0.01)


@pytest.mark.parametrize("seed", SEEDS)
def test_numerals_near_a_tie(seed):
    random, numerals = Random(seed), []
    for x in filter(math.isfinite, (random_float(random) for _ in range(500))):
        with localcontext(prec=800):
            tie = (Decimal(x) + Decimal(math.nextafter(x, 0))) / 2
        numerals += [f"{tie:.{digits}e}" for digits in (15, 17, 18, 19, 25, 780)]
    check(ta.Column(numerals), float, 0.6)


NUMERALS = [
    *("", " ", "n/a", "0", "-0", "+5", "--5", "- 5", "007", "1_000", "1__0", "_1", "1_", " 12\n"),
    *(
        "\xa012\u3000",
        "\x1c1",
        "١٢٣",
        "１.５",
        "²",
        "1\0",
        "1.",
        ".5",
        ".",
        "1e5",
        "1E-5",
        "1e",
        "e1",
    ),
    *("1e400", "1e-400", "1_0.0_1e0_1", "1._5", "1,5", "nan", "-NaN", " inf", "+Infinity", "infi"),
    *("0x1F", "0X_f", "0b11", "0o17", "0b", "ff", "Zz", "9223372036854775807", "0" * 30 + "1"),
    None,
]


@pytest.mark.parametrize(
    "expression",
    ["float(x)", "int(x)", "int(x, 16)", "int(x, base=2)", "int(x, 0)", "int(x, 36)", "int(x, 1)"],
)
def test_reading_numerals(expression):
    beyond_int64 = 0.1 * ("6" in expression)
    check(ta.Column(NUMERALS), of_value(expression), beyond_int64)
    check(ta.Column(NUMERALS), catching(of_value(expression)), beyond_int64)


def test_integers_beyond_int64_are_read_by_python():
    column = ta.Column(["-9223372036854775808", "9223372036854775808", "9" * 5000])
    check(column, catching(lambda x: int(x) % 1000), 1.0)


@pytest.mark.parametrize("seed", SEEDS)
def test_generated_numerals(seed):
    random = Random(seed)
    pieces = [*"0011223456789", *"..ee-+_ xbof", "٣", "\u2003", "nan", "inf", "12345678"]
    texts = ["".join(random.choices(pieces, k=random.randrange(8))) for _ in range(4000)]
    frame = ta.DataFrame({"s": texts, "b": random.choices([0, 2, 8, 10, 10, 16], k=len(texts))})
    check(frame, catching(of_row("float(s)", "sb")), 0.02)
    check(frame, catching(of_row("int(s, b)", "sb")), 0.02)
