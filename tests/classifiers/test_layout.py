"""What the design promises of the package as a whole."""

import ast
import gc
import subprocess
import sys
from pathlib import Path

import classifiers
from classifiers.patterns import LazyPattern
from classifiers.registry import load_rules

ROOT = Path(classifiers.__file__).parent
IMPORT_ALL = """
import importlib, pkgutil, re, sys

def watched(pattern, flags, compile=re._compile):
    caller = sys._getframe(2).f_globals["__name__"]
    if caller.startswith("classifiers"):
        print(caller, "compiles", pattern)
    return compile(pattern, flags)

re._compile = watched
import classifiers.data
for module in pkgutil.walk_packages(classifiers.__path__, "classifiers."):
    importlib.import_module(module.name)
if classifiers.data._file.cache_info().currsize:
    print("a table was read")
"""


def test_importing_compiles_no_pattern_and_reads_no_table():
    done = subprocess.run([sys.executable, "-c", IMPORT_ALL], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("", "")


def test_every_lazy_pattern_compiles():
    load_rules()
    patterns = [one for one in gc.get_objects() if type(one) is LazyPattern]
    assert patterns
    for pattern in patterns:
        assert isinstance(pattern.groups, int)  # Asking compiles it.


def test_detectors_never_see_the_conversation():
    """An import contract keeps the reader from them. This keeps the words themselves away."""
    seen = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for folder in ("commands", "effects", "state")
        for file in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Attribute)
        if node.attr in ("task", "turns", "conversation", "final_message")
    ]
    assert seen == []
