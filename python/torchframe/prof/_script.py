"""Sets the stage for a script or a module as Python itself would have."""

import builtins
import importlib.machinery
import importlib.util
import io
import os
import pkgutil
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType, ModuleType, TracebackType
from typing import Any

from torchframe.prof._origins import is_profilers

__all__ = ["Script", "find", "hide_our_frames"]

_run_module: Callable[..., object] = runpy._run_module_as_main  # type: ignore[attr-defined]


@dataclass
class Script:
    command: list[str]
    argv: list[str]
    module: ModuleType
    call: tuple[Callable[..., object], tuple[Any, ...]]  # that runs it
    path: str | None = None  # for sys.path[0], where that is not already right
    file: str = ""
    sources: dict[str, str] = field(default_factory=dict)

    def become_main(self) -> None:
        ours = len(sys.argv) + (sys.orig_argv[-len(sys.argv)] == "torchframe.prof")
        sys.orig_argv[-ours:] = self.command
        sys.argv[:] = self.argv
        sys.modules["__main__"] = self.module
        if self.path is not None:
            sys.path[: 0 if sys.flags.safe_path else 1] = [self.path]
            _forget_shadowed(self.path)


def find(command: list[str]) -> Script:
    module = ModuleType("__main__")
    vars(module).update(__builtins__=builtins, __loader__=importlib.machinery.BuiltinImporter)
    if sys.version_info < (3, 14):
        module.__annotations__ = {}
    if command[0] == "-m":
        package = command[1].partition(".")[0]
        if not package or importlib.util.find_spec(package) is None:
            raise ValueError(f"no module named {command[1]!r}")
        return Script(command, ["-m", *command[2:]], module, (_run_module, (command[1],)))

    file = command[0] if os.path.isabs(command[0]) else os.path.join(os.getcwd(), command[0])
    if pkgutil.get_importer(file) is not None:  # a folder or a zip file
        return Script(command, command, module, (_run_module, ("__main__", False)), file)
    try:
        with open(file, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise OSError(f"cannot open the script {command[0]!r}: {error.strerror}") from None
    compiled = pkgutil.read_code(io.BytesIO(data))
    code = compiled or compile(data, file, "exec", dont_inherit=True)
    machinery = importlib.machinery
    loader = (machinery.SourcelessFileLoader if compiled else machinery.SourceFileLoader)(
        "__main__", file
    )
    sources = {} if compiled else {file: importlib.util.decode_source(data)}
    vars(module).update(__file__=file, __loader__=loader)
    if sys.version_info < (3, 15):
        vars(module)["__cached__"] = None
    folder = None if sys.flags.safe_path else os.path.dirname(os.path.realpath(file))
    call = FunctionType(code, vars(module)), ()
    return Script(command, command, module, call, folder, code.co_filename, sources)


def hide_our_frames(error: BaseException) -> None:
    """For an error on its way out, so that Python prints it, and exits, as it would have."""
    hook, trace = sys.excepthook, error.__traceback__
    while trace is not None and is_profilers(trace.tb_frame.f_code.co_filename):
        trace = trace.tb_next

    def show(kind: type[BaseException], value: BaseException, _: TracebackType | None) -> None:
        sys.excepthook, sys.last_traceback = hook, trace
        hook(kind, value.with_traceback(trace), trace)

    sys.excepthook = show


def _forget_shadowed(folder: str) -> None:
    """A module beside the script wins over one of the same name that only we have imported."""
    beside = {module.name for module in pkgutil.iter_modules([folder])} - {"torchframe", "__main__"}
    for name, module in list(sys.modules.items()):
        if name.partition(".")[0] in beside:
            spec = getattr(module, "__spec__", None)
            if spec and spec.has_location and not spec.origin.startswith(os.path.join(folder, "")):
                del sys.modules[name]
