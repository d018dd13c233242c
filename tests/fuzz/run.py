"""Runs fuzz targets under atheris, each in a process of its own.

Coverage comes from torchframe's Python, and from its C if that was built by clang with
TORCHFRAME_SANITIZE=address,undefined,fuzzer-no-link. Inputs that reached new code are kept for the
next run, and one that fails is saved beside them.
"""

import argparse
import importlib
import importlib.util
import os
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
TARGETS = sorted(path.stem for path in HERE.glob("targets/*.py"))


def fuzz(name, options):
    import atheris

    sys.path[0] = str(HERE.parent)
    with atheris.instrument_imports(include=["torchframe"], enable_loader_override=False):
        target = importlib.import_module(f"fuzz.targets.{name}")
        seeds = target.seeds()
        corpus = options.corpus / name
        corpus.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate([] if options.replay else seeds):
            (corpus / f"seed-{number}").write_bytes(seed)
            target.check(seed)  # instrumenting an import is slow, and must not count as a hang
        flags = [
            f"-max_total_time={options.seconds}",
            f"-max_len={2 * max(map(len, seeds))}",
            f"-artifact_prefix={corpus}-",
            "-timeout=30",
            "-detect_leaks=0",
            "-print_final_stats=1",
        ]
        atheris.Setup([sys.argv[0], *flags, str(options.replay or corpus)], target.check)
        atheris.Fuzz()  # within the block, since much of torchframe is imported on first use


def sanitized_environment():
    """atheris ships libFuzzer and the sanitizers' runtime as one library, which must load first."""
    runtime = Path(importlib.util.find_spec("atheris").origin).parents[1] / "asan_with_fuzzer.so"
    return {
        "ASAN_OPTIONS": "detect_leaks=0:allocator_may_return_null=1:malloc_context_size=2",
        "PYTHONMALLOC": "malloc",  # so that reading past the end of a `bytes` is seen
        "ARROW_DEFAULT_MEMORY_POOL": "system",
        **os.environ,
        "LD_PRELOAD": str(runtime),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", metavar="TARGET", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--corpus", type=Path, default=HERE.parents[1] / "build" / "fuzz-corpus")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="run just this saved input")
    parser.add_argument("--worker", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.targets) - set(TARGETS):
        parser.error(f"no target is called {min(unknown)!r}; there are {', '.join(TARGETS)}")
    if options.replay and len(options.targets) != 1:
        parser.error("--replay needs the one target that the input is for")
    if not importlib.util.find_spec("atheris"):
        parser.error("atheris is missing: pip install --group fuzz")
    if options.worker:
        fuzz(options.worker, options)
        return

    command, environment = [sys.executable, *sys.argv, "--worker"], sanitized_environment()
    failed = [
        name
        for name in options.targets or TARGETS
        if subprocess.run([*command, name], env=environment).returncode
    ]
    if failed:
        sys.exit(f"failed: {', '.join(failed)}; the inputs are in {options.corpus}")


if __name__ == "__main__":
    main()
