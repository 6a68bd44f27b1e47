"""Builds the one extension module. Everything else is declared in pyproject.toml."""

import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

# Directives reach the inline functions of .pxd files only when they are given here.
DIRECTIVES = {"language_level": 3, "boundscheck": False, "wraparound": False, "cdivision": True}
# GCC's usual budget for inlining runs out before the small bit readers are placed.
INLINING = [
    "--param=inline-unit-growth=300",
    "--param=large-function-growth=1000",
    "--param=max-inline-insns-single=200",
]
FLAGS = {"win32": [], "linux": ["-O3", "-g0", *INLINING]}.get(sys.platform, ["-O3", "-g0"])

core = Extension(
    "dxilkit._core",
    ["dxilkit/_core.pyx"],
    depends=sorted(path.as_posix() for path in Path("dxilkit/_native").rglob("*.pxd")),
    define_macros=[("Py_LIMITED_API", "0x030B0000")],
    extra_compile_args=FLAGS,
    py_limited_api=True,
)

setup(
    ext_modules=cythonize([core], compiler_directives=DIRECTIVES, build_dir="build/cython"),
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
