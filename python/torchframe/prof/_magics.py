"""`%lineprof` and `%%lineprof` for IPython, which is imported only if it loads them."""

import ast
import itertools
import linecache
import os
import re
import shlex
from types import CodeType
from typing import Any

from torchframe.prof._files import check_writable
from torchframe.prof._profile import Profile
from torchframe.prof._profiler import Profiler

__all__ = ["load_ipython_extension"]

_OPTION = re.compile(r"\s*(--[a-z][\w-]*|-o|--)(?=[\s=]|$)")
_VALUE = re.compile(r"""(?:=|\s+)("[^"]*"|'[^']*'|\S+)""")
_FLAGS = ("--torture", "--no-memory")
_VALUED = ("--mode", "--interval", "-o")
_runs = itertools.count(1)


def load_ipython_extension(ipython: Any) -> None:
    """Add the magics; `%load_ext torchframe.prof` calls this."""
    from IPython.core.error import UsageError
    from IPython.core.magic import needs_local_scope, no_var_expand

    def lineprof(line: str, cell: str | None = None, local_ns: Any = None) -> Profile:
        """Profile a statement or a cell by line. The output is its `Profile`.

            %lineprof [options] statement
            %%lineprof [options]

        -o FILE       also save it, as .html, .json, .speedscope.json, .folded or .pstats
        --interval S  seconds between samples
        --no-memory   measure time alone
        --torture     count memory exactly, and collect garbage eagerly
        --mode MODE   sample or calls

        The value of a last expression is the profile's `result`. If the code raises or is
        interrupted, the profile is shown ahead of the traceback, and is `_` as usual.
        """
        __tracebackhide__ = True  # IPython then shows the user's frames alone
        try:
            options, statement = _split(line)
            code = _choose_code(statement, cell)
            profiler = _profiler(options)
            if (output := options.get("-o")) is not None:
                output = os.path.abspath(os.path.expanduser(output))  # the code may change folder
                check_writable(output)
        except (OSError, ValueError) as error:
            raise UsageError(str(error)) from None
        return _run(ipython, profiler, code, output, local_ns)

    ipython.register_magic_function(needs_local_scope(no_var_expand(lineprof)), "line_cell")


def _split(line: str) -> tuple[dict[str, str], str]:
    """The leading options, and the rest untouched: it is Python, not a shell's words."""
    options: dict[str, str] = {}
    while found := _OPTION.match(line):
        name, line = found[1], line[found.end() :]
        if name == "--":
            break
        if name in _FLAGS:
            options[name] = ""
        elif name not in _VALUED:
            raise ValueError(f"no option {name}; the options are {', '.join(_FLAGS + _VALUED)}")
        elif value := _VALUE.match(line):
            options[name], line = shlex.split(value[1])[0], line[value.end() :]
        else:
            raise ValueError(f"{name} needs a value")
    return options, line.strip()


def _choose_code(statement: str, cell: str | None) -> str:
    if cell is None and not statement:
        raise ValueError("%lineprof needs a statement to profile; for a whole cell, use %%lineprof")
    if cell is not None and statement and not statement.startswith("#"):
        raise ValueError(f"%%lineprof takes only options; put {statement!r} on a line of its own")
    return statement if cell is None else cell


def _profiler(options: dict[str, str]) -> Profiler:
    settings: dict[str, Any] = {
        "memory": "--no-memory" not in options,
        "torture": "--torture" in options,
    }
    if "--mode" in options:
        settings["mode"] = options["--mode"]
    if (interval := options.get("--interval")) is not None:
        try:
            settings["interval"] = float(interval)
        except ValueError:
            raise ValueError(f"--interval takes a number of seconds, not {interval!r}") from None
    return Profiler(**settings)


def _compile(shell: Any, code: str, file: str) -> tuple[CodeType, CodeType]:
    """The statements, and apart from them a last expression, whose value is wanted."""
    source = shell.transform_cell(code)
    lines = re.findall(r".*\n|.+", source)  # splitlines would also split at a form feed
    # Without a time stamp, the entry is never checked against the disk.
    linecache.cache[file] = (len(source), None, lines, file)
    module = shell.transform_ast(shell.compile.ast_parse(source, file))
    ends_in_value = module.body and isinstance(module.body[-1], ast.Expr)
    value = module.body.pop().value if ends_in_value else ast.Constant(None)
    last = ast.fix_missing_locations(ast.Expression(value))
    return shell.compile(module, file, "exec"), shell.compile(last, file, "eval")


def _run(shell: Any, profiler: Profiler, code: str, output: str | None, local_ns: Any) -> Profile:
    __tracebackhide__ = True
    file = f"<lineprof-{next(_runs)}>"
    profiler._subject = "the cell" if "\n" in code else code, file
    statements, last = _compile(shell, code, file)
    spaces = (shell.user_global_ns, shell.user_ns if local_ns is None else local_ns)
    result = failure = None
    with profiler:
        try:
            exec(statements, *spaces)
            result = eval(last, *spaces)
        except BaseException as error:
            failure = error
    profile = Profile(profiler.profile._recording, result)
    try:
        if output is not None:
            profile.save(output)
    except OSError as error:
        error.__context__, failure = failure, error
    if failure is None:
        return profile
    shell.displayhook(profile)
    raise failure
