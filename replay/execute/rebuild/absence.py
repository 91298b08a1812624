"""Whether the log shows that nothing was at a path before a step wrote there."""

import re

from classifiers.commands import SimpleCommand, git_subcommand, keys_of, printing_commands
from classifiers.facts import Step
from replay.execute.rebuild.events import Act, View
from replay.execute.rebuild.reading import LogReading
from replay.execute.replayer.working_folder import logged_steps
from snapshot import paths


class Absence:
    def __init__(self, reading: LogReading) -> None:
        self._reading = reading
        self._shown: dict[str, int] = {}
        self._listings: dict[str, list[tuple[Step, bool]]] = {}
        """By folder: the steps that listed it whole, and whether with its hidden files."""
        self._statuses: list[Step] = []
        for event in reading.timeline.events:
            if isinstance(event, View):
                if not event.exists and not event.after:
                    self._shown.setdefault(event.key, event.step)
            elif _made_a_new_folder(event):
                self._shown.setdefault(event.key, event.step)
        for call, step in logged_steps(reading.trajectory, reading.layout):
            is_whole = call.result and not call.result.clipped and not step.logged_exit_code
            if step.kind == "shell" and is_whole and not call.denied:
                for command in printing_commands(step):
                    if not command.downstream:
                        self._note(command, step)

    def _note(self, command: SimpleCommand, step: Step) -> None:
        if command.program == "ls" and not command.has_option("dI"):
            for word in command.operands() or ["."]:
                for folder in keys_of(word, command, step, self._reading.layout):
                    self._listings.setdefault(folder, []).append((step, command.has_option("aA")))
        elif (sub := git_subcommand(command)) and sub.program == "status":
            is_at_top = self._reading.layout.key(command.directory, step.cwd) == paths.ROOT
            if (
                is_at_top
                and not sub.operands()
                and "no" not in sub.values("-u", "--untracked-files")
            ):
                self._statuses.append(step)

    def is_shown(self, key: str, step: int) -> bool:
        places = [one for one in paths.lineage(key) if one != paths.ROOT]
        return self._git_left_out(key, places, step) or any(
            self._shown.get(one, step + 1) <= step or self._ls_left_out(one, step) for one in places
        )

    def _ls_left_out(self, key: str, before: int) -> bool:
        folder, name = paths.split(key)
        return any(
            step.index < before and _lacks(step, name) and (shows_hidden or name[:1] != ".")
            for step, shows_hidden in self._listings.get(folder, ())
        )

    def _git_left_out(self, key: str, places: list[str], before: int) -> bool:
        reading = self._reading
        if not reading.has_git or paths.is_outside(key):
            return False
        return not reading.project.repository.is_ignored(key) and any(
            step.index < before and all(_lacks(step, one, r'/?"?\s*$') for one in places)
            for step in self._statuses
        )


def _made_a_new_folder(act: Act) -> bool:
    made = act.operation
    return made is not None and made.kind == "mkdir" and made.certain and not made.forced


def _lacks(step: Step, name: str, ending: str = "") -> bool:
    # Listings escape unusual names, so the lack of one proves nothing.
    output = re.sub(r"\x1b\[[\d;]*m", "", step.logged_output or "")
    is_plain = re.fullmatch(r"[\w ./@+-]+", name, re.ASCII)
    return bool(is_plain) and not re.search(re.escape(name) + ending, output, re.M)
