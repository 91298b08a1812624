"""Builds three small C parts. Without a compiler, recording is slower and no clock is fixed."""

import sys

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# None is a Python extension. Declaring them so is only a way to get them built.
CLOCK_SHIM = Extension(
    "replay.execute.sandbox.namespace._clock",
    sources=["replay/execute/sandbox/namespace/clock.c"],
    libraries=["dl"],
    extra_compile_args=["-g0", "-U_FORTIFY_SOURCE"],
    optional=True,
)
HOOK_RELAY = Extension("replay.hooks.relay", sources=["replay/hooks/relay.c"], optional=True)
SURVEY = Extension(
    "snapshot._survey", sources=["snapshot/survey.c"], extra_compile_args=["-g0"], optional=True
)


class BuildPrograms(build_ext):
    """The relay is an executable, whose name must not change with the version of Python."""

    def get_ext_filename(self, fullname):
        is_relay = fullname in (HOOK_RELAY.name, "relay")
        return fullname.replace(".", "/") if is_relay else super().get_ext_filename(fullname)

    def build_extension(self, ext):
        if ext.name != HOOK_RELAY.name:
            return super().build_extension(ext)
        objects = self.compiler.compile(ext.sources, self.build_temp, extra_postargs=["-g0"])
        return self.compiler.link_executable(objects, self.get_ext_fullpath(ext.name))


setup(
    ext_modules=[CLOCK_SHIM, HOOK_RELAY, SURVEY] if sys.platform == "linux" else [],
    cmdclass={"build_ext": BuildPrograms},
)
