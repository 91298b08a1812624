"""Builds the sandbox's clock shim. Without a C compiler, all works but the fixed clock."""

import sys

from setuptools import Extension, setup

# A plain shared library for LD_PRELOAD. Declaring it an extension is only a way to get it built.
CLOCK_SHIM = Extension(
    "replay.execute.sandbox.namespace._clock",
    sources=["replay/execute/sandbox/namespace/clock.c"],
    libraries=["dl"],
    extra_compile_args=["-g0", "-U_FORTIFY_SOURCE"],
    optional=True,
)

setup(ext_modules=[CLOCK_SHIM] if sys.platform == "linux" else [])
