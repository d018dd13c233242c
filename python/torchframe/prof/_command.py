"""The command line: python -m torchframe.prof."""

import argparse
import atexit
import gc
import os
import shlex
import sys
from typing import NoReturn

from torchframe import _core
from torchframe.prof import _finish, _script, _session
from torchframe.prof._files import check_writable
from torchframe.prof._profile import load
from torchframe.prof._report import print_report
from torchframe.prof._run import Run, check_options

__all__ = ["main"]

_TAKE_A_VALUE = ("-o", "--interval", "--mode", "--show")


def main() -> None:
    parser = _parser()
    ours, command = _split(sys.argv[1:])
    options = parser.parse_args(ours)
    if bool(command) == (options.show is not None) or command == ["-m"]:
        parser.error("give either a script, -m and a module, or --show and a profile")
    settings = {name: getattr(options, name) for name in ("interval", "memory", "torture", "mode")}
    try:
        check_options(**settings)
        output = None if options.output is None else os.path.abspath(options.output)
        if output:
            check_writable(output)
        if options.show is not None:
            return _show(options.show, output)
        script = _script.find(command)
    except (OSError, ValueError) as error:
        _refuse(error)
    except SyntaxError as error:
        sys.excepthook(SyntaxError, error.with_traceback(None), None)
        sys.exit(1)

    run = None
    try:
        run = Run.plan(sys._getframe(), shlex.join(command), script.file, **settings)
        run.sources.update(script.sources)
        script.become_main()
        _session.start(run.settings)
        _finish.arrange(run, output)
    except (OSError, RuntimeError) as error:
        if run:
            run.discard()
        _refuse(error)
    gc.freeze()  # or each full collection of the script's would visit all that we have imported
    atexit.register(gc.unfreeze)
    try:
        _core.prof_call_alone(*script.call)
    except SystemExit:
        raise
    except BaseException as error:
        _script.hide_our_frames(error)
        raise


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="python -m torchframe.prof",
        usage="%(prog)s [options] (script.py | -m module) [args]\n"
        "       %(prog)s --show FILE.json [-o FILE]",
        description="Report, on stderr, which lines of a script cost the time and the memory.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "-o",
        dest="output",
        metavar="FILE",
        help="also save as .html, .json, .speedscope.json, .folded or .pstats",
    )
    add(
        "--interval",
        type=float,
        default=0.002,
        metavar="S",
        help="seconds between samples (%(default)s)",
    )
    add("--no-memory", dest="memory", action="store_false", help="measure time alone")
    add(
        "--torture",
        action="store_true",
        help="count every allocation, and collect garbage after each line",
    )
    add("--mode", choices=("sample", "calls"), default="sample", help="calls: count calls, slowly")
    add("--show", metavar="FILE.json", help="report a saved profile, or convert it with -o")
    return parser


def _split(words: list[str]) -> tuple[list[str], list[str]]:
    """Our options, and the command. From the script's name on, every word is the script's."""
    at = 0
    while at < len(words) and words[at].startswith("-") and not words[at].startswith("-m"):
        if words[at] == "--":
            return words[:at], words[at + 1 :]
        at += 2 if words[at] in _TAKE_A_VALUE else 1
    command = words[at:]
    if command and command[0].startswith("-m") and command[0] != "-m":
        command[:1] = "-m", command[0][2:]
    return words[:at], command


def _show(path: str, output: str | None) -> None:
    profile = load(path)
    if output:
        profile.save(output)
    else:
        print_report(profile._recording, sys.stderr)


def _refuse(error: Exception) -> NoReturn:
    print(f"torchframe.prof: {error}", file=sys.stderr)
    sys.exit(2)
