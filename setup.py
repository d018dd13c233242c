"""Builds the one extension module; everything else is declared in pyproject.toml."""

import os
import sys
from glob import glob

import numpy
from setuptools import Extension, setup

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

if sanitizers := os.environ.get("TORCHFRAME_SANITIZE"):
    FLAGS += [f"-fsanitize={sanitizers}", "-fno-sanitize-recover=all", "-O1", "-UNDEBUG"]
    LINK_FLAGS += [f"-fsanitize={sanitizers}"]

setup(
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
    ]
)
