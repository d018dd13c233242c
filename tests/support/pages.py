"""Runs the Python examples of Markdown pages: `python tests/support/pages.py README.md`.

It needs only the standard library, so it can check a fresh install. The rules are these:

- A page's ```python blocks run in order, in one namespace, in an empty temporary folder.
- A ```text block right after one is what it must print, where `...` stands for any text. An example
  may raise only if that output shows the exception.
- A block is skipped if it needs something of NEEDS that is missing, or a name from a skipped block.
- A block whose first line is a comment that names a source file quotes that file, and is not run.
"""

import ast
import contextlib
import doctest
import importlib.util
import io
import os
import re
import sys
import tempfile
import traceback
from pathlib import Path
from typing import NamedTuple
from unittest import mock

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

GPU = "a GPU"
NEEDS = {
    "torch": r"(import|from) torch\b|torchframe\.pytorch|\.to_tensor\(",
    "pandas": r"\bpandas\b|\.to_pandas\(",
    "polars": r"\bpolars\b",
    "scipy": r'\bscipy\b|method="t"',
    "distributed": r"(import|from) distributed\b",
    "ray": r"(import|from) ray\b",
    "pyspark": r"(import|from) pyspark\b",
    GPU: r'"gpu"',
}

FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_OUTPUT = re.compile(r"\s*```(?:text)?\n(.*?)^```$", re.MULTILINE | re.DOTALL)
_SOURCE = re.compile(r"(?:#|/\*) ((?:csrc|python|tests)/\S+)(?: \*/)?\n")


class Block(NamedTuple):
    line: int
    language: str
    code: str
    output: str | None
    quotes: str | None


class Outcome(NamedTuple):
    ran: list[Block]
    skipped: list[tuple[Block, str]]  # with what each lacks


def blocks(page):
    text = Path(page).read_text(encoding="utf-8")
    for fence in FENCE.finditer(text):
        output, source = _OUTPUT.match(text, fence.end()), _SOURCE.match(fence[2])
        line = text.count("\n", 0, fence.start()) + 1
        yield Block(line, fence[1], fence[2], output and output[1], source and source[1])


def examples(page):
    return [block for block in blocks(page) if block.language == "python" and not block.quotes]


def is_there(need):
    if need != GPU:
        try:
            return importlib.util.find_spec(need) is not None
        except ModuleNotFoundError:
            return False
    import torchframe as ta

    try:
        ta.Column([0], device="gpu")
    except ta.DeviceError:
        return False
    return True


def needs(block):
    code = ast.unparse(ast.parse(block.code)).replace("'", '"')  # without its comments
    return [need for need, sign in NEEDS.items() if re.search(sign, code)]


def _names(block):
    """The names that a block binds, and the others that it reads."""
    bound, read = set(), set()
    for node in ast.walk(ast.parse(block.code)):
        if isinstance(node, ast.Name):
            (read if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.FunctionDef | ast.ClassDef):
            bound.add(node.name)
    return bound, read - bound


def execute(block, scope):
    """What the block prints, and what it raises. It gets a file, as `explain` shows source."""
    file = Path(f"line_{block.line}.py").resolve()
    file.write_text(block.code, encoding="utf-8")
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            exec(compile(block.code, str(file), "exec"), scope)
        except Exception as error:
            return printed.getvalue() + "".join(traceback.format_exception_only(error)), error
    return printed.getvalue(), None


def _check(page, block, printed, error):
    place = f"{page}:{block.line}"
    if error and not re.search(rf"^[\w.]*{type(error).__name__}: ", block.output or "", re.M):
        raise AssertionError(f"{place}: the example raised") from error
    printed = re.sub(r" +$", "", printed, flags=re.M)
    if block.output is not None and not doctest.OutputChecker().check_output(
        block.output, printed, doctest.ELLIPSIS
    ):
        raise AssertionError(f"{place} shows\n{block.output}but the example printed\n{printed}")


def run(page, scope=None):
    """Raises AssertionError at the first example that fails. The page's names go into `scope`."""
    scope = {} if scope is None else scope
    scope["__name__"] = "__main__"
    outcome, withheld, found = Outcome([], []), {}, examples(page)
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, COLUMNS="100"),
    ):
        for block in found:
            bound, read = _names(block)
            lacking = [need for need in needs(block) if not is_there(need)]
            lacking += [withheld[name] for name in sorted(read & withheld.keys())]
            if lacking:
                withheld |= dict.fromkeys(bound - scope.keys(), lacking[0])
                outcome.skipped.append((block, lacking[0]))
            else:
                _check(page, block, *execute(block, scope))
                withheld = {name: need for name, need in withheld.items() if name not in bound}
                outcome.ran.append(block)
    return outcome


def main(pages):
    for page in pages:
        ran, skipped = run(page)
        for block, need in skipped:
            print(f"{page}:{block.line}: skipped, as it needs {need}")
        print(f"{page}: {len(ran)} ran, {len(skipped)} skipped")


if __name__ == "__main__":
    main(sys.argv[1:] or PAGES)
