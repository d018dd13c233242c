"""Starts a script under our profiler or a peer, from the command line that its manual gives."""

import json
import os
import shlex
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

PLAIN, OURS = "no profiler", "torchframe"
OURS_TIME, OURS_CALLS = "torchframe --no-memory", "torchframe --mode calls"

# What comes before the script's path. Each writes its profile to a file named "profile...".
COMMANDS = {
    PLAIN: "{python}",
    OURS: "{python} -m torchframe.prof -o profile.json",
    OURS_TIME: "{python} -m torchframe.prof --no-memory -o profile.json",
    OURS_CALLS: "{python} -m torchframe.prof --mode calls -o profile.json",
    "cProfile": "{python} -m cProfile -o profile.pstats",
    "pyinstrument": "{python} -m pyinstrument -r pyisession -o profile.pyisession",
    "line_profiler": "{python} -m kernprof -l -p {script} -o profile.lprof",
    "Scalene --cpu-only": (
        "{python} -m scalene run --cpu-only --cpu-percent-threshold 0 -o profile.json"
    ),
    "Scalene": "{python} -m scalene run -o profile.json",
    "memray": "{python} -m memray run -o profile.bin",
    "py-spy": "{bin}/py-spy record -f raw --idle --full-filenames -o profile.txt -- {python}",
}


class CannotRun(Exception):
    """A profiler gave no answer or no profile. The message is its own account of why."""


@dataclass
class Script:
    """A running script, and the folder in which its profiler leaves a profile."""

    process: subprocess.Popen[str]
    folder: Path

    def ask(self, request: str) -> Any:
        with suppress(BrokenPipeError):  # the lack of an answer tells of it
            os.write(self.process.stdin.fileno(), f"{request}\n".encode())
        return self.answer()

    def answer(self) -> Any:
        for line in self.process.stdout:
            if line.startswith("answer "):  # some profilers print here too
                return json.loads(line.removeprefix("answer "))
        raise self._failure()

    def profile(self) -> Path:
        """Lets the script end, and gives the file that its profiler wrote."""
        self.process.communicate()
        for file in self.folder.glob("profile.*"):
            return file
        raise self._failure()

    def signal(self, number: int) -> None:
        os.killpg(self.process.pid, number)

    def _failure(self) -> CannotRun:
        status = self.process.wait()
        last = (self.folder / "errors").read_text(errors="replace").strip().splitlines()[-3:]
        return CannotRun(f"exit status {status}: {' '.join(map(str.strip, last))}")


def command(profiler: str, script: str) -> list[str]:
    words = {"python": sys.executable, "bin": sysconfig.get_path("scripts"), "script": script}
    return [*(word.format(**words) for word in shlex.split(COMMANDS[profiler])), script]


@contextmanager
def launch(profiler: str, script: str) -> Iterator[Script]:
    """Runs it in a folder and a process group of its own, and leaves neither behind."""
    with tempfile.TemporaryDirectory() as folder, Path(folder, "errors").open("w") as errors:
        if profiler.startswith("Scalene"):
            # If it can import torch it runs torch's profiler too, which slows each call a
            # hundredfold. `python -m` looks in the working folder first.
            Path(folder, "torch.py").write_text("raise ImportError('hidden from Scalene')")
        try:
            process = subprocess.Popen(
                command(profiler, script),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                text=True,
                cwd=folder,
                process_group=0,
            )
        except FileNotFoundError as error:
            raise CannotRun(f"not installed: {error}") from None
        with process:
            running = Script(process, Path(folder))
            try:
                yield running
            finally:
                if process.poll() is None:
                    running.signal(signal.SIGKILL)
