"""The catalogue must use everything public. Its calls are run with each use reported."""

import ast
import inspect
from types import ModuleType

import torchframe as ta
from support import calls
from support.scenes import SUBJECTS, parse

OPERATORS = {
    **{ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"},
    **{ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift"},
    **{ast.BitAnd: "and", ast.BitOr: "or", ast.BitXor: "xor", ast.MatMult: "matmul"},
    **{ast.USub: "neg", ast.UAdd: "pos", ast.Invert: "invert", ast.In: "contains"},
    **{ast.Lt: "lt", ast.LtE: "le", ast.Eq: "eq", ast.NotEq: "ne", ast.Gt: "gt", ast.GtE: "ge"},
    **{ast.Load: "getitem", ast.Store: "setitem", ast.Del: "delitem"},
}
BUILTINS = {name: name for name in "abs bool divmod hash iter len repr".split()} | {"list": "iter"}
SPECIAL = {
    f"__{side}{n}__" for n in [*OPERATORS.values(), *BUILTINS.values()] for side in ("", "r")
}

# They print, or open a browser, or need IPython.
EXEMPT = {"torchframe.show_config", "prof.shine", "prof.load_ipython_extension"}
# Other calls make these.
EXEMPT |= {f"torchframe.{n}" for n in "Row GroupBy Stream StreamGroupBy Expression".split()}
EXEMPT |= {"torchframe.Explanation", "torchframe.DcorTestResult", "dtypes.DType", "prof.Profile"}
EXEMPT |= {"pytorch.Batch", "pytorch.PackedList", "torchframe.Rolling"}
if "tensors" not in SUBJECTS:
    EXEMPT |= {"Column.to_tensor", "DataFrame.to_tensor"}


class Reporting(ast.NodeTransformer):
    """Turns `x.name` into `used(x, "name").name`, and likewise the operands of operators."""

    def report(self, operand, name):
        return ast.Call(ast.Name("used", ast.Load()), [operand, ast.Constant(name)], [])

    def visit_Lambda(self, node):
        return node  # it must compile as it would have

    def generic_visit(self, node):
        super().generic_visit(node)
        match node:
            case ast.Attribute():
                node.value = self.report(node.value, node.attr)
            case ast.Subscript():
                node.value = self.report(node.value, f"__{OPERATORS[type(node.ctx)]}__")
            case ast.UnaryOp():
                node.operand = self.report(node.operand, f"__{OPERATORS[type(node.op)]}__")
            case ast.BinOp(left=ast.Constant()):
                node.right = self.report(node.right, f"__r{OPERATORS[type(node.op)]}__")
            case ast.BinOp():
                node.left = self.report(node.left, f"__{OPERATORS[type(node.op)]}__")
            case ast.Compare(ops=[ast.In()]):
                node.comparators = [self.report(node.comparators[0], "__contains__")]
            case ast.Compare():
                node.left = self.report(node.left, f"__{OPERATORS[type(node.ops[0])]}__")
            case ast.Call(func=ast.Name(id=name)) if name in BUILTINS:
                at = int(isinstance(node.args[0], ast.Constant))
                node.args[at] = self.report(node.args[at], f"__{'r' * at}{BUILTINS[name]}__")
        return node


def label(owner, name):
    return f"{owner.__name__.rpartition('.')[2]}.{name}"


def uses(scene, sources):
    found = set()

    def used(value, name):
        owners = [value] if isinstance(value, ModuleType) else type(value).__mro__
        found.update(label(owner, name) for owner in owners)
        return value

    for source in sources:
        scene.provide(source)
        names = scene.names | {"used": used}
        module = ast.fix_missing_locations(Reporting().visit(parse(source)))
        exec(compile(module, "<call>", "exec"), names)
        try:
            names["call"]()
        except Exception:
            if source not in calls.RAISES:
                raise
    return found


def members(owner):
    """Less those that a dataclass or a named tuple is given."""
    given = hasattr(owner, "_fields") or hasattr(owner, "__dataclass_fields__")
    for name, member in vars(owner).items():
        is_operator = name in SPECIAL and not given
        if (is_operator or not name.startswith("_")) and hasattr(type(member), "__get__"):
            yield label(owner, name)


def public(scene):
    names = scene.names
    modules = [ta, ta.dtypes, names["functional"], names["prof"]]
    modules += [names["pytorch"]] if "tensors" in SUBJECTS else []
    classes = [type(names["s"].str), type(names["items"].list), type(names["t"].dt)]
    for module in modules:
        for name in module.__all__:
            value = getattr(module, name)
            if inspect.isclass(value) and issubclass(value, Exception):
                continue
            if callable(value):
                yield label(module, name)
            if inspect.isclass(value):
                classes.append(value)
    for each in classes:
        for owner in each.__mro__:
            if owner.__module__.startswith("torchframe"):
                yield from members(owner)


def test_every_public_callable_is_in_the_catalogue(scene):
    sources = [source for subject in SUBJECTS for source in calls.SUBJECTS[subject]]
    found = uses(scene, sources + calls.ALONE)
    wanted = set(public(scene))
    assert {"Column.__radd__", "StringMethods.upper", "functional.encode"} <= wanted
    assert sorted(wanted - found - EXEMPT) == []
