"""The report at the end of a script.

Another process makes it. The script's own may be dying of a signal, and its modules, streams and
limits are whatever the script has left of them.
"""

import atexit
import contextlib
import os
import pickle
import sys
from typing import NoReturn

from torchframe import _core
from torchframe.prof import _session
from torchframe.prof._profile import Profile
from torchframe.prof._report import print_report
from torchframe.prof._run import Run

__all__ = ["arrange", "cancel", "on_sigterm", "report"]

_REPORT = """
import sys
sys.path.insert(0, sys.argv[1])
from torchframe.prof._finish import report
report(sys.argv[2])
"""

_pending: list[tuple[Run, list[str], dict[str, str]]] = []


def arrange(run: Run, output: str | None) -> None:
    """Report at exit, after the script's own exit functions, or at `os._exit`."""
    plan = os.path.join(run.settings.folder, "plan")
    command = [sys.executable, "-P", "-c", _REPORT, __file__.rsplit(os.sep, 3)[0], plan]
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONINSPECT"}
    _pending.append((run, command, environment))
    with open(plan, "wb") as file:
        pickle.dump((run, output), file)
    leave = os._exit

    def _exit(status: int) -> NoReturn:
        try:
            _finish()
        finally:
            leave(status)

    os._exit = _exit
    atexit.unregister(_session.stop)
    atexit.register(_at_exit)


def on_sigterm() -> None:
    _, command, environment = _pending[0]
    variables = (os.fsencode(f"{name}={value}") for name, value in environment.items())
    _core.prof_on_sigterm(tuple(map(os.fsencode, command)), tuple(variables))


def cancel() -> None:
    while _pending:
        _pending.pop()[0].discard()


def _at_exit() -> None:
    _session.stop()
    for stream in (sys.stdout, sys.stderr):  # so that the report comes last
        with contextlib.suppress(Exception):
            stream.flush()
    _finish()


def _finish() -> None:
    _session.stop()
    if _pending and _pending[0][0].pid == os.getpid():
        run, command, environment = _pending.pop()
        # Waiting fails, once the reporter has ended, if the script ignores SIGCHLD.
        with contextlib.suppress(ChildProcessError, KeyboardInterrupt):
            os.waitpid(os.posix_spawn(command[0], command, environment), 0)
        run.discard()


def report(plan: str) -> None:
    """In the other process."""
    try:
        with open(plan, "rb") as file:
            run, output = pickle.load(file)
    except OSError as error:
        sys.exit(f"torchframe.prof: the samples are lost: {error}")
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
        import tempfile

        descriptor, rescue = tempfile.mkstemp(prefix="profile-", suffix=".json")
        os.close(descriptor)
        profile.save(rescue)
        return f"torchframe.prof: {error}; the profile is in {rescue} instead\n"
    return f"Saved to {output}\n"
