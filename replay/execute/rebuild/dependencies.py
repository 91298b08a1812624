"""Makes the dependencies that are installed in the project usable where the sandbox has them."""

import os
import re
import shlex
from pathlib import Path

import xxhash

from classifiers.facts import Step
from replay.execute.reach.doings import Doings
from replay.execute.rebuild.baseline import SYSTEM_FOLDERS
from replay.execute.rebuild.project import Project
from snapshot import paths
from snapshot.entry import Delta, Entry, Transition
from snapshot.paths import Layout

_ENVIRONMENTS = (".venv", "venv", "env")
_NODE_PROGRAMS = "node_modules/.bin"
_WAS_LACKING = re.compile(r"No module named|not found")


class Dependencies:
    def __init__(self, project: Project, layout: Layout) -> None:
        self._project = project
        self._layout = layout
        found = (name for name in _ENVIRONMENTS if f"{name}/pyvenv.cfg" in project.tree)
        self._environment = next(found, None)

    def interpreters(self) -> tuple[Path, ...]:
        """A virtual environment only links to its Python, which is installed elsewhere."""
        folder = self._project.folder
        return (folder / self._environment / "bin/python",) if folder and self._environment else ()

    def way_back(self) -> Delta:
        """Its scripts name the project's folder here, so that path must lead to the workspace."""
        if not self.interpreters():
            return {}
        here, there = os.path.realpath(self._project.folder or ""), self._layout.workspace
        taken = (there, self._layout.home, *os.get_exec_path())
        is_taken = paths.is_within(here, there) or any(paths.is_within(one, here) for one in taken)
        if is_taken or here.startswith(SYSTEM_FOLDERS):
            return {}
        target = os.fsencode(there)
        link = Entry(
            "symlink", 0o777, 0, 0, len(target), xxhash.xxh3_128_digest(target), target=there
        )
        return {here: Transition(None, link)}

    def path_for(self, step: Step, doings: Doings) -> str:
        """Shell text that puts them on PATH, as the agent must have had them if it found them."""
        if _WAS_LACKING.search(step.logged_output or ""):
            return ""
        names, tree = {command.argv[0] for command in doings.launches}, self._project.tree
        text = ""
        if self._environment and names & tree.listing(f"{self._environment}/bin").keys():
            programs = shlex.quote(self._layout.absolute(f"{self._environment}/bin"))
            text += f'[ -x {programs}/python ] && PATH={programs}:"$PATH"; '
        if names & tree.listing(_NODE_PROGRAMS).keys():
            text += f'PATH="$PATH":{shlex.quote(self._layout.absolute(_NODE_PROGRAMS))}; '
        return text
