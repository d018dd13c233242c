"""Seeded random row functions, and data that sits on the edges of their arithmetic."""

import math

import numpy as np

import torchframe as ta
from torchframe import dtypes as dt

INTS = [
    sign * (2**power + step)
    for power in (0, 1, 6, 31, 32, 51, 52, 53, 62)
    for step in (-1, 0, 1)
    for sign in (1, -1)
] + [2**63 - 1, -(2**63), 5, -5, 15, 25, -25, 10**18 + 7, 3037000500]
FLOATS = [
    sign * value
    for value in (
        *(0.0, 0.1, 0.5, 1.0, 1.5, 2.0, 2.5, 2.675, 0.125, 1.005, 0.49999999999999994, 25.0),
        *(5e-324, 1e-308, 1e-160, 1e160, 1.7e308, math.inf, 710.0, 3.4028235677973366e38),
        *(2.0**51, 2.0**52 - 0.5, 2.0**53, 2.0**53 + 2, 2.0**63, 2.0**63 - 1024, 1e22),
    )
    for sign in (1, -1)
] + [math.nan]


def make_frame(random, length):
    """Columns of every numeric kind, as a slice that starts inside a byte of their bitmaps."""
    skip = random.randrange(1, 8)

    def column(dtype, make, nulls=0.0):
        values = [None if random.random() < nulls else make() for _ in range(skip + length)]
        return ta.Column(values, dtype)

    def small():
        return random.randint(-12, 12)

    def any_int():
        bits = random.choice([4, 10, 30, 55, 63])
        return random.choice([random.choice(INTS), random.randrange(-(2**bits), 2**bits)])

    def tame():
        return round(random.uniform(-3, 30), random.choice([0, 1, 3, 17]))

    def any_float():
        wide = random.gauss(0, 1) * 10.0 ** random.randint(-20, 20)
        return random.choice([random.choice(FLOATS), tame(), wide])

    return ta.DataFrame(
        {
            "i": column(dt.int64, small),
            "j": column(dt.int64, any_int),
            "k": column(dt.int64, any_int, nulls=0.1),
            "x": column(dt.float64, tame),
            "y": column(dt.float64, any_float),
            "z": column(dt.float64, any_float, nulls=0.2),
            "p": column(dt.boolean, lambda: random.random() < 0.5),
            "q": column(dt.boolean, lambda: random.random() < 0.05, nulls=0.1),
            "i8": column(dt.int8, lambda: random.randint(-128, 127)),
            "i16": column(dt.int16, lambda: random.randint(-(2**15), 2**15 - 1)),
            "i32": column(dt.int32, lambda: random.randint(-(2**31), 2**31 - 1), nulls=0.05),
            "u8": column(dt.uint8, lambda: random.getrandbits(8)),
            "u16": column(dt.uint16, lambda: random.getrandbits(16)),
            "u32": column(dt.uint32, lambda: random.getrandbits(32)),
            "u64": column(dt.uint64, lambda: random.getrandbits(random.choice([3, 40, 64]))),
            "f32": column(dt.float32, tame),
            "s": column(dt.string, lambda: random.choice(["", "a", "ab", "é", "最"]), nulls=0.1),
        }
    )[skip:]


NUMBERS = "i i i j j k x x x y y z p q i8 i16 i32 u8 u16 u32 u64 f32".split()
CONSTANTS = (
    "0 1 2 3 4 -1 -3 7 10 1024 True False 0.0 -0.0 0.5 2.0 -1.5 0.1 1e300 math.inf G H".split()
)
PYTHON_FORMS = [
    *[f"({{}} {op} {{}})" for op in "+ + + - - * * / / // // % % & | ^".split()],
    *[f"({{}} {op} {{}})" for op in "< <= == != > >= and or and or".split()],
    *["({} if {} else {})"] * 4,
    *"(-{}) (+{}) abs({}) int({}) float({}) bool({}) round({}) (~int({}))".split(),
    *"min({},{}) max({},{}) max({},{},{}) min([{},{}]) divmod({},{})[0] divmod({},{})[1]".split(),
    *"round({},2) round({},0) round({},-1) round({},ndigits=5) round({},$i)".split(),
    *"({}**2) ({}**0.5) ({}**$i) pow({},3) pow({},-1) ({}<<$i) ({}>>$i) ({}>>$u8)".split(),
    *[f"math.{name}({{}})" for name in "sqrt log exp sin tanh floor ceil trunc fabs".split()],
    *[f"math.{name}({{}})" for name in "isnan isinf isfinite log1p radians".split()],
    *[f"math.{name}({{}}, {{}})" for name in "pow hypot atan2 copysign fmod log".split()],
    *["({} < {} <= {})", "(not {})", "({} is None)", "({} is not None)", "({} is True)"],
    *["({} in (1, 2.0, None))", "({} not in [{}, 3])", "($s == 'a')", "($s and {} or 0)"],
    *["clamp({})", "clamp({}, high={})", "ratio({}, {})", "({} == None)"],
]
NUMPY_FORMS = [
    *[f"np.{name}({{}})" for name in "sqrt exp log1p tanh abs floor sign isnan square".split()],
    *[f"np.{name}({{}}, {{}})" for name in "maximum power arctan2 add divide fmod less".split()],
    *"np.float64({}) np.float32({}) np.int64({}) np.round({},1) np.clip({},0,{})".split(),
    *["(MEAN - {})", "({} / MEAN)", "(COUNT * {})", "({} * SINGLE)", "({} < SINGLE)"],
]
PRELUDE = """
def clamp(value, low=0.0, high=10):
    return max(low, min(high, value))

def ratio(top, bottom):
    if not bottom:
        return 0
    return top / bottom
"""


class Writer:
    def __init__(self, random, forms, by_row):
        self.random = random
        self.forms = forms
        self.by_row = by_row
        self.columns = []
        self.variables = []

    def read(self, name):
        if name not in self.columns:
            self.columns.append(name)
        spellings = [f"row['{name}']", f"row.{name}", f"row.get('{name}')"]
        return self.random.choice(spellings) if self.by_row else name

    def expression(self, depth):
        choose = self.random.choice
        if depth == 0 or self.random.random() < 0.15:
            source = choose(["column"] * 3 + ["constant"] + ["variable"] * 2 * bool(self.variables))
            if source == "column":
                return self.read(choose(NUMBERS))
            return f"({choose(CONSTANTS if source == 'constant' else self.variables)})"
        form = choose(self.forms)
        for name in ("u8", "i", "s"):
            if f"${name}" in form:
                form = form.replace(f"${name}", self.read(name))
        return form.format(*[self.expression(depth - 1) for _ in range(form.count("{}"))])

    def block(self, depth):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            kind = self.random.choice(["assign", "assign", "update", "if", "if", "return"])
            if kind == "if" and depth:
                words = self.random.choice([["if"], ["if", "else"], ["if", "elif", "else"]])
                for word in words:
                    lines.append("else:" if word == "else" else f"{word} {self.expression(2)}:")
                    lines += [f"    {line}" for line in self.block(depth - 1)]
            elif kind == "return" and depth < 2:
                return [*lines, f"return {self.expression(2)}"]
            elif kind == "update" and self.variables:
                variable, symbol = self.random.choice(self.variables), self.random.choice("+-*")
                lines.append(f"{variable} {symbol}= {self.expression(1)}")
            else:
                variable = self.random.choice(["t", "v", "w"])
                lines.append(f"{variable} = {self.expression(2)}")
                self.variables.append(variable)
        return lines


def make_function(random, *, numpy=False):
    """A function, the columns that it takes (None for a row) and its source."""
    writer = Writer(random, PYTHON_FORMS + NUMPY_FORMS * 2 * numpy, by_row=random.random() < 0.5)
    body = writer.block(2) if random.random() < 0.5 else []
    body.append(f"return {writer.expression(random.randint(1, 3))}")
    columns = None if writer.by_row else writer.columns or ["i"]
    source = f"def f({', '.join(columns or ['row'])}):\n" + "".join(f"    {x}\n" for x in body)
    scope = {
        "math": math,
        "np": np,
        "G": random.choice(INTS),
        "H": random.choice(FLOATS),
        "MEAN": np.float64(2.5),
        "COUNT": np.int64(3),
        "SINGLE": np.float32(0.1),
    }
    exec(PRELUDE + source, scope)
    return scope["f"], columns, f"G = {scope['G']}; H = {scope['H']}\n{source}"
