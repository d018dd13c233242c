"""Writes docs/reference.md from the code: `python tests/support/reference.py`. It needs torch.

That page is also the pin of the public interface, since tests/docs/test_reference.py fails when the
code and the page differ. Nothing on it may depend on the version of Python or of a library.
"""

import dataclasses
import inspect
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import torchframe as ta
from torchframe._accessors import dates, lists, strings
from torchframe.prof import _command, _magics, _summary

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "reference.md"

INTRODUCTION = """\
# Reference

Every public name is here, under a link to the guide that explains it. `help()` gives its whole
docstring. A name that is not here is private, and may change. This page is
[generated from the code](architecture.md#changing-the-public-interface).

| Prefix | Stands for |
|---|---|
| `ta`, `dt` | `import torchframe as ta`; `from torchframe import dtypes as dt` |
| `functional`, `pytorch`, `prof` | `from torchframe import functional, prof, pytorch` |
| `df`, `col`, `x` | a `DataFrame`; a `Column`; either of them |
| any other | an instance of the class that is listed just before it |

A default of `...` means that the argument was not given. `**numpy` takes the arguments with which
`np.sum(col)` and the like call a method. Some special methods, such as `__bool__`, exist only to
raise a clear error.
"""

# The prefix of each public module's names, and their guide unless GUIDES gives one.
MODULES = {
    "torchframe": ("ta", None),
    "torchframe.dtypes": ("dt", "frames.md#types"),
    "torchframe.functional": ("functional", "functional.md"),
    "torchframe.pytorch": ("pytorch", "pytorch.md"),
    "torchframe.prof": ("prof", "profiler.md"),
}

# The sections in order, each with its names from `ta`, DataFrame and Column.
GUIDES = {
    "frames.md": "Column DataFrame Row column dataframe columns copy device dtype dtypes head "
    "index loc null_count reset_index set_index shape tail take to_pydict to_pylist",
    "frames.md#types": "",
    "row-functions.md": "CompileError Explanation df.apply explain filter flatmap map reduce "
    "transform",
    "pandas-apply.md": "ta.apply",
    "operators.md": "abs cast ceil clip fill_null floor is_null log round __array_ufunc__",
    "expressions.md": "Expression me if_else rowwise assign select where",
    "accessors.md": "dt list str",
    "tables.md": "append concat cumsum describe drop drop_null explode random_split rename reorder "
    "sample shuffle Rolling bfill cummax cummin diff ffill rank rolling shift",
    "relations.md": "GroupBy all any count drop_duplicates groupby isin join max mean median min "
    "nunique quantile sort std sum unique value_counts var",
    "functional.md": "",
    "files.md": "read_csv read_ipc read_parquet to_csv to_ipc to_parquet",
    "streams.md": "Stream StreamGroupBy batch stream unbatch",
    "exchange.md": "from_arrow from_pandas to_arrow to_numpy to_pandas __array__ __arrow_c_array__ "
    "__arrow_c_schema__ __arrow_c_stream__ __dlpack__ __dlpack_device__",
    "pytorch.md": "to_tensor",
    "gpu.md": "DeviceError to",
    "distance-correlation.md": "DcorTestResult bcdcor bcdcov dcor dcor_test dcov distance_matrix "
    "pdcor",
    "profiler.md": "",
    "performance.md#threads-and-simd": "get_num_threads set_num_threads show_config",
}
TITLES = {"frames.md#types": "Types", "performance.md#threads-and-simd": "Threads and SIMD"}

# Classes that are not exported, by the member that gives one.
RETURNED = {
    "col.dt": dates.DateMethods,
    "col.list": lists.ListMethods,
    "col.str": strings.StringMethods,
    "profile.summary": _summary.Summary,
}
# Classes that users do not call, so their constructors are private.
RECEIVED = {"DType", "Explanation", "Expression", "GroupBy", "Profile", "Row", "Stream"}
RECEIVED |= {"Rolling", "StreamGroupBy"}

VARIABLES = {
    "OMP_NUM_THREADS": "Caps the default number of [threads](performance.md#threads-and-simd).",
    "TORCHFRAME_CACHE_DIR": "The folder for [compiled GPU kernels](gpu.md#row-functions).",
    "TORCHFRAME_NUM_THREADS": "The most [threads](performance.md#threads-and-simd) to use.",
    "TORCHFRAME_SIMD": "The [SIMD variant](performance.md#threads-and-simd) to use.",
    "XDG_CACHE_HOME": "Holds the default folder for [compiled GPU kernels](gpu.md#row-functions).",
}

# What Python itself puts on classes, differently from one version to the next.
_MACHINERY = re.compile(r"__(annot\w+|class\w*|doc|init|init_subclass|new|subclasshook)__")


class Entry(NamedTuple):
    guide: str
    name: str
    parameters: str
    summary: str
    value: object = None


def guide_of(prefix, name):
    for guide, names in GUIDES.items():
        if {name, f"{prefix}.{name}"} & set(names.split()):
            return guide
    raise LookupError(f"{prefix}.{name} is public, but GUIDES in {__file__} gives it no guide")


class _Spelt(str):
    __repr__ = str.__str__


def parameters(function, *, is_method=False):
    def plain(parameter):
        default = parameter.default
        if isinstance(default, str) and '"' not in default:
            default = _Spelt(f'"{repr(default)[1:-1]}"')
        elif default is ...:
            default = _Spelt("...")
        return parameter.replace(annotation=parameter.empty, default=default)

    found = list(inspect.signature(function).parameters.values())[is_method:]
    return str(inspect.Signature([plain(parameter) for parameter in found]))


def summary(value):
    """The first paragraph of the docstring."""
    return " ".join((value.__doc__ or "").strip().partition("\n\n")[0].split())


def _own(cls):
    """The names that our classes define, as against those of dict, tuple or torch."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("torchframe")]
    return sorted({name for base in ours for name in vars(base)})


def attributes(cls):
    return [name for name in inspect.get_annotations(cls) if not name.startswith("_")]


def _base(cls):
    """The nearest base class that users can name, if any but `object`."""
    for base in cls.__mro__[1:-1]:
        if not base.__module__.startswith("torchframe") or base is ta.dtypes.DType:
            return base
    return None


def _special_methods(cls):
    """One that is None refuses its protocol. A record's are left out, as Python makes them."""
    if issubclass(cls, tuple) or dataclasses.is_dataclass(cls):
        return []
    inherited = _own(base) if (base := _base(cls)) else []
    names = [x for x in _own(cls) if re.fullmatch(r"__\w+__|_repr_\w+_", x) and x not in inherited]
    values = {name: getattr(cls, name) for name in names if not _MACHINERY.fullmatch(name)}
    return [
        name if value else f"{name} = None"
        for name, value in values.items()
        if value is None or callable(value)
    ]


def _facts(cls):
    """What a class has besides its public methods and properties, as sentences."""
    groups = {
        "Base class": [base.__name__] if (base := _base(cls)) else [],
        "Attributes": attributes(cls),
        "Special methods": _special_methods(cls),
    }
    return "".join(
        f" {label}: {', '.join(f'`{name}`' for name in names)}."
        for label, names in groups.items()
        if names
    )


def _member(guide, prefix, cls, name):
    value, path = getattr(cls, name), f"{prefix}.{name}"
    called = parameters(value, is_method=True) if callable(value) else ""
    returned = RETURNED.get(path)
    yield Entry(guide, path, called, summary(value) + (_facts(returned) if returned else ""), value)
    if returned:
        yield from _members(guide, path, returned)


def _members(guide, prefix, cls):
    for name in _own(cls):
        if not name.startswith("_") and name not in attributes(cls):
            yield from _member(guide, prefix, cls, name)


def _data_members():
    """Those of DataFrame and Column, once if they are alike."""
    listed = {name for names in GUIDES.values() for name in names.split()}
    for name in sorted({*_own(ta.DataFrame), *_own(ta.Column)}, key=lambda x: (x[0] == "_", x)):
        if name.startswith("_") and name not in listed:
            continue
        found = [
            list(_member(guide_of(prefix, name), prefix, cls, name))
            for prefix, cls in (("df", ta.DataFrame), ("col", ta.Column))
            if name in vars(cls)
        ]
        if len(found) == 2 and found[0][0][2:4] == found[1][0][2:4]:
            yield found[0][0]._replace(name=f"x.{name}")
        else:
            yield from (entry for entries in found for entry in entries)


def _export(guide, prefix, name, value):
    path = f"{prefix}.{name}"
    if not callable(value):
        kind = type(value).__name__
        yield Entry(guide, path, "", f"An instance of `{kind}`.", value)
    elif not isinstance(value, type):
        yield Entry(guide, path, parameters(value), summary(value), value)
    elif value.__name__ != name:
        yield Entry(guide, path, "", f"Another name for `{value.__name__}`.", value)
    else:
        is_called = name not in RECEIVED and not issubclass(value, Exception | dict)
        called = parameters(value) if is_called else ""
        yield Entry(guide, path, called, summary(value) + _facts(value), value)
        if value not in (ta.DataFrame, ta.Column):
            yield from _members(guide, re.sub(r"\B(?=[A-Z])", "_", name).lower(), value)


def entries(modules=MODULES):
    functions, classes = [], []
    for module in modules:
        prefix, guide = MODULES[module]
        for name in import_module(module).__all__:
            value = getattr(import_module(module), name)
            if not isinstance(value, ModuleType):
                is_late = isinstance(value, type) and value not in (ta.DataFrame, ta.Column)
                found = _export(guide or guide_of(prefix, name), prefix, name, value)
                (classes if is_late else functions).extend(found)
    return [*functions, *_data_members(), *classes]


def variables():
    """Those that the sources read by name."""
    reading = r"""(?:environ(?:\.get\(|\[)|getenv\()["'](\w+)|\b(TORCHFRAME_[A-Z_]+)"""
    files = [*Path(ta.__file__).parent.rglob("*.py"), *(ROOT / "csrc").rglob("*.[ch]")]
    found = (re.findall(reading, file.read_text(encoding="utf-8")) for file in files)
    return sorted({read or named for pairs in found for read, named in pairs})


def _flags():
    for action in _command._parser()._actions:
        if action.dest != "help":
            value = action.metavar or "|".join(action.choices or ())
            default = f"`{action.default}`" if value and action.default is not None else ""
            in_magic = action.option_strings[0] in _magics._FLAGS + _magics._VALUED
            yield (
                f"`{' '.join([*action.option_strings, value]).strip()}`",
                default,
                "yes" if in_magic else "no",
                action.help.replace(" (%(default)s)", ""),
            )


def _section(title, lead, head, rows):
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in rows]
    table = "\n".join([f"| {' | '.join(head)} |", "|---" * len(head) + "|", *lines])
    return f"\n## {title}\n\n{lead}\n\n{table}\n"


def render(modules=MODULES):
    found, parts = entries(modules), [INTRODUCTION]
    for guide in GUIDES:
        with open(PAGE.parent / guide.partition("#")[0], encoding="utf-8") as page:
            title = TITLES.get(guide) or page.readline().strip("#\n ")
        rows = [(f"`{x.name}{x.parameters}`", x.summary) for x in found if x.guide == guide]
        parts.append(_section(title, f"Guide: [{title}]({guide}).", ["Name", "Meaning"], rows))
    command = (
        "These come before the script or `-m module` in `python -m torchframe.prof`. "
        "Guide: [Profiler](profiler.md)."
    )
    head = ["Flag", "Default", "In `%lineprof`", "Meaning"]
    parts.append(_section("The profiler's command", command, head, _flags()))
    rows = [(f"`{name}`", VARIABLES.get(name, "")) for name in variables()]
    lead = "Those for threads and SIMD are read once, at `import torchframe`."
    parts.append(_section("Environment variables", lead, ["Variable", "Meaning"], rows))
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8")
