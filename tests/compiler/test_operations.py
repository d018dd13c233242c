"""Each operation alone, on every pair of edge values."""

import itertools
import math
from random import Random

import numpy as np
import pytest

import torchframe as ta
from support.generate import FLOATS, INTS
from support.oracle import check_map

WRAPPERS = {"np.float64": "float", "np.float32": "float", "np.int64": "int", "np.bool_": "bool"}
VALUES = {"int": INTS, "float": FLOATS, "bool": [True, False] * 4, "small": list(range(-4, 70, 3))}


def check(source, *kinds, compiles=True):
    names = ["a", "b", "c"][: len(kinds)]
    frame = ta.DataFrame(list(itertools.product(*[VALUES[kind] for kind in kinds])), columns=names)
    function = eval(f"lambda {', '.join(names)}: {source}", {"math": math, "np": np})
    explained = frame.explain(function, names)
    assert explained.compiled or not compiles, explained
    if explained.compiled:
        check_map(frame, function, columns=names, tiers=["always"], context=f"{source} {kinds}")
    return explained


@pytest.mark.parametrize("symbol", "+ - * / // % & | ^ < <= == != > >=".split())
def test_binary_operators(simd, symbol):
    for kinds in itertools.product(["int", "float", "bool"], repeat=2):
        check(f"a {symbol} b", *kinds)


@pytest.mark.parametrize("symbol", ["**", "<<", ">>"])
def test_powers_and_shifts(simd, symbol):
    for kind in ("int", "float", "bool", "small"):
        check(f"a {symbol} b", kind, "small")
        check(f"a {symbol} b", kind, "float")


@pytest.mark.parametrize("symbol", ["/", "//", "%", "<", "==", "**"])
def test_constant_operands(simd, symbol):
    constants = ["1", "2", "-2", "3", "64", "0.25", "2.0", "0", "True"]
    for constant in constants + ["2**53 + 1", "2**62", "2.0**63"] * (symbol != "**"):
        for kind in ("int", "float", "bool"):
            check(f"a {symbol} ({constant})", kind)


@pytest.mark.parametrize("name", "- + not abs int float bool round".split())
def test_unary_operations(simd, name):
    for kind in ("int", "float", "bool"):
        check(f"{name}(a)", kind)


@pytest.mark.parametrize("digits", [-400, -22, -18, -3, -1, 0, 1, 2, 3, 15, 22, 23, 400])
def test_round_to_digits(simd, digits):
    check(f"round(a, {digits})", "int")
    check(f"round(a, {digits})", "float")
    random = Random(digits)
    near_ties = [
        math.nextafter(float(f"{random.randrange(-(10**size), 10**size)}5e{-digits - 1}"), toward)
        for size in range(17)
        for toward in (-math.inf, math.inf)
        for _ in range(20)
    ]
    values = near_ties + [math.nextafter(x, y) for x in near_ties for y in (-math.inf, math.inf)]
    frame = ta.DataFrame({"a": values})
    check_map(frame, lambda a: round(a, digits), columns=["a"], tiers=["always"])


@pytest.mark.parametrize("first", "+-*")
def test_fused_steps(simd, first):
    for second in "+-*/":
        check(
            f"(a {first} b) {second} 0.1 if a < b else b {second} (b {first} a)", "float", "float"
        )
        check(f"a {second} 3.0 if a > 1 else (a {first} 0.3) {second} b", "float", "float")
    check(f"a - b if a > b else math.sqrt(a {first} b)", "float", "float")
    check(f"a // 3 if a > b else a {first} b", "int", "int")


def test_big_integers_divide_and_compare_without_the_interpreter(simd):
    random = Random(0)
    pairs = [
        [random.randrange(-(2**63), 2**63) >> random.randrange(20) for _ in "ab"]
        for _ in range(5000)
    ]
    frame = ta.DataFrame([tuple(pair) for pair in pairs], columns=["a", "b"])
    for function in (lambda a, b: a / b, lambda a, b: a < float(a), lambda a, b: a % b):
        assert frame.explain(function, ["a", "b"]).handed_back == 0
        check_map(frame, function, columns=["a", "b"])


MATH = sorted(name for name in dir(math) if callable(getattr(math, name)) and name[0] != "_")
MATH_CALLS = {
    **dict.fromkeys(["factorial"], ("(a)", ["small"])),
    **dict.fromkeys(["comb", "perm", "ldexp"], ("(a, b)", ["small", "small"])),
    **dict.fromkeys(["gcd", "lcm"], ("(a, b)", ["int", "int"])),
    **dict.fromkeys(["frexp", "modf"], ("(a)[1]", None)),
    **dict.fromkeys(["fsum", "prod"], ("([a, b, 0.1])", ["float", "int"])),
    **dict.fromkeys(
        "atan2 copysign fmod hypot isclose nextafter pow remainder fmax fmin".split(),
        ("(a, b)", ["float", "float"]),
    ),
    "fma": ("(a, b, 0.5)", ["float", "float"]),
    "dist": ("((a, 1), (0.5, b))", ["float", "int"]),
}


@pytest.mark.parametrize("name", sorted(set(MATH) - {"sumprod", "signbit"}))
def test_math(name):
    call, kinds = MATH_CALLS.get(name, ("(a)", None))
    for each in [kinds] if kinds else [["int"], ["float"], ["bool"]]:
        check(f"math.{name}{call}", *each)


def test_math_with_optional_arguments():
    check("math.log(a, b)", "float", "int")
    check("math.isclose(a, b, rel_tol=0.5)", "float", "int")
    check("math.hypot(a, b, 2)", "float", "int")
    check("pow(a, b, 1000003)", "int", "small")


UFUNCS = sorted(
    {
        x.__name__
        for x in vars(np).values()
        if isinstance(x, np.ufunc) and x.nout == 1 and not x.signature
    }
)


@pytest.mark.parametrize("name", UFUNCS)
def test_ufuncs(name):
    if getattr(np, name).nin == 1:
        for argument in ("a", "np.float32(a)"):
            for kind in ("float", "int", "bool"):
                check(f"np.{name}({argument})", kind, compiles=kind == "float")
    else:
        check(f"np.{name}(a, b)", "float", "float", compiles=name != "ldexp")
        check(f"np.{name}(a, b)", "int", "small", compiles=name != "ldexp")
        check(f"np.{name}(np.float32(a), 0.1)", "float", compiles=False)


@pytest.mark.parametrize("name", "exp log log1p expm1 sin cos tan tanh arctan arcsinh cbrt".split())
def test_ufuncs_give_numpys_bits_and_not_libms(name):
    values = np.random.default_rng(0).uniform(0.01, 20, 3000)
    ufunc = getattr(np, name)
    for function in (lambda x: ufunc(x), lambda x: ufunc(np.float32(x))):
        frame = ta.DataFrame({"x": values})
        assert frame.explain(function, ["x"]).handed_back == 0
        check_map(frame, function, columns=["x"], tiers=["always"])


@pytest.mark.parametrize("symbol", "+ - * / // % ** & < ==".split())
def test_operators_on_numpy_scalars(symbol):
    for (wrap, kind), other in itertools.product(WRAPPERS.items(), ["float", "small", "bool"]):
        check(f"{wrap}(a) {symbol} b", kind, other, compiles=wrap == "np.float64")
        if (symbol, kind) != ("**", "int"):
            check(f"b {symbol} {wrap}(a)", kind, other, compiles=wrap == "np.float64")


@pytest.mark.parametrize(
    "source",
    [
        *"np.round(a) np.round(a,2) np.round(a,-1)".split(),
        *"round(np.float64(a),2) round(np.sqrt(a))".split(),
        *"np.clip(a,0,1) np.clip(a,-0.0,None) np.clip(a,None,2.5) np.int64(a) 1/np.sqrt(a)".split(),
    ],
)
def test_numpy_functions(source):
    check(source, "float")


@pytest.mark.parametrize(
    "call",
    [
        *"round($) math.floor($) math.ceil($) math.trunc($) math.isqrt($) math.hypot($,1)".split(),
        *"math.ldexp(1.0,$) math.gcd($,6) math.fsum([$,0.1]) math.sqrt($) int($) abs($)".split(),
    ],
)
def test_pythons_functions_on_numpy_scalars(call):
    for wrap, kind in WRAPPERS.items():
        check(call.replace("$", f"{wrap}(a)"), kind, compiles=kind != "bool")


def test_powers_of_numpy_integers():
    for exponent in ("0.5", "2.0", "-1.0", "1.7"):
        check(f"np.abs(a) ** {exponent}", "int")
        check(f"({exponent}) ** np.abs(a)", "small")


def test_numpy_error_state_is_honoured():
    column = ta.Column([1.0, 0.0, -800.0] * 100)
    with np.errstate(all="ignore"):
        assert column.map(lambda x: 1 / np.abs(x), compile="always")[1] == math.inf
    with pytest.warns(RuntimeWarning, match="divide by zero"):
        column.map(lambda x: np.log(abs(x)), compile="always")
    with np.errstate(under="raise"), pytest.raises(FloatingPointError):
        column.map(np.exp, compile="always")
