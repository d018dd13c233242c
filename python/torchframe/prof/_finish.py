"""The report at the end of a script.

A fresh Python makes it. The script's own may be dying of a signal, and its modules, streams and
limits are whatever the script has left of them.
"""

import atexit
import contextlib
import os
import pickle
import signal
import sys
import tempfile
from functools import partial

from torchframe import _core
from torchframe.prof import _session
from torchframe.prof._profile import Profile
from torchframe.prof._report import print_report
from torchframe.prof._run import Run

__all__ = ["arrange", "report"]

_REPORT = """
import sys
sys.path.insert(0, sys.argv[1])
from torchframe.prof._finish import report
report(*sys.argv[2:])
"""


def arrange(run: Run, output: str | None) -> None:
    """Report after the script's exit functions, or at SIGTERM, SIGHUP or `os._exit`."""
    plan = os.path.join(run.settings.folder, "plan")
    with open(plan, "wb") as file:
        pickle.dump((run, output), file)
    command = [sys.executable, "-P", "-c", _REPORT, __file__.rsplit(os.sep, 3)[0], plan]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONINSPECT"}
    variables = (os.fsencode(f"{name}={value}") for name, value in environment.items())
    _core.prof_arrange_farewell(tuple(map(os.fsencode, command)), tuple(variables))
    atexit.register(_at_exit, run, command, environment)

    # Both wrappers are in C, so that no traceback shows them.
    for module, name, wrapper in [
        (os, "_exit", _core.prof_exit),
        (sys.modules["_signal"], "signal", _core.prof_signal),
    ]:
        setattr(module, name, partial(wrapper, getattr(module, name)))


def _at_exit(run: Run, command: list[str], environment: dict[str, str]) -> None:
    _session.stop()
    if run.pid != os.getpid():
        return
    for stream in (sys.stdout, sys.stderr):  # so that the report comes last
        with contextlib.suppress(Exception):
            stream.flush()
    # Waiting fails, once the reporter has ended, if the script ignores SIGCHLD.
    with contextlib.suppress(ChildProcessError, KeyboardInterrupt):
        os.waitpid(os.posix_spawn(command[0], command, environment), 0)
    run.discard()


def report(plan: str, ending: str = "0") -> None:
    """In the fresh Python. See csrc/prof/farewell.h for `ending`."""
    try:
        _report(plan)
    except Exception as error:
        print(f"torchframe.prof: cannot make the report: {error}", file=sys.stderr)
    finally:
        with contextlib.suppress(Exception):
            sys.stderr.flush()
        if (status := int(ending)) < 0:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
            signal.raise_signal(-status)
        os._exit(status)


def _report(plan: str) -> None:
    with open(plan, "rb") as file:
        run, output = pickle.load(file)
    try:
        recording = run.read()
    finally:
        run.discard()
    saved = _save(Profile(recording), output) if output else ""
    print_report(recording, sys.stderr)
    print(saved, end="", file=sys.stderr)


def _save(profile: Profile, output: str) -> str:
    try:
        profile.save(output)
    except (OSError, ValueError) as error:
        descriptor, rescue = tempfile.mkstemp(prefix="profile-", suffix=".json")
        os.close(descriptor)
        profile.save(rescue)
        return f"torchframe.prof: {error}; the profile is in {rescue} instead\n"
    return f"Saved to {output}\n"
