"""Builds the one extension module; everything else is declared in pyproject.toml."""

import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from glob import glob
from pathlib import Path
from typing import Any

import numpy
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FLAGS = [
    "-std=c11",
    "-O3",  # GCC vectorises the kernels only from -O3
    "-ffp-contract=off",  # a fused a*b+c differs from Python's in the last bit
    "-fno-math-errno",  # these two let sqrt and floor vectorise, and change no value
    "-fno-trapping-math",
    "-fvisibility=hidden",
    "-pthread",
]
LINK_FLAGS = ["-pthread"]

# NVRTC compiles these on the user's machine, so they are installed beside the module.
SHARED_HEADERS = """
    base/calendar base/compiler base/sum column/type_id relation/means relation/ordinals
    vm/days vm/numbers vm/scalar
"""
GPU_SOURCES = sorted(glob("csrc/gpu/*")) + [f"csrc/{name}.h" for name in SHARED_HEADERS.split()]

if sanitizers := os.environ.get("TORCHFRAME_SANITIZE"):
    FLAGS += [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-O1", "-g1", "-UNDEBUG"]
    FLAGS += ["-fstrict-overflow"]  # Python's own flags would excuse signed overflow
    LINK_FLAGS += [f"-fsanitize={sanitizers}"]


class Build(build_ext):
    def run(self) -> None:
        super().run()
        home = Path(self.get_ext_fullpath("torchframe._core")).parent / "_gpu"
        shutil.rmtree(home / "csrc", ignore_errors=True)
        for source in GPU_SOURCES:
            (home / source).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, home / source)

    def build_extensions(self) -> None:
        """setuptools builds extensions side by side, but never the files of one."""
        compile_in_turn = self.compiler.compile

        def compile_side_by_side(sources: list[str], **options: Any) -> list[str]:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(lambda path: compile_in_turn([path], **options)[0], sources))

        self.compiler.compile = compile_side_by_side
        super().build_extensions()


setup(
    cmdclass={"build_ext": Build},
    ext_modules=[
        Extension(
            "torchframe._core",
            sources=sorted(glob("csrc/**/*.c", recursive=True)),
            depends=sorted(glob("csrc/**/*.h", recursive=True)),
            include_dirs=["csrc", numpy.get_include()],
            libraries=["m", "rt"] if sys.platform == "linux" else ["m"],
            extra_compile_args=FLAGS,
            extra_link_args=LINK_FLAGS,
        )
    ],
)
