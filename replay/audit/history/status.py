"""Whether agents are being recorded."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from click import style

from replay.agents.hook_contracts import AGENTS
from replay.audit.history.places import project_of
from replay.audit.history.records import StoredRun
from replay.common import home
from replay.common.times import iso_time, local_time
from replay.common.wording import count, one_line, size_in_words
from replay.record.hooks.health import installed_hooks, problems
from replay.record.hooks.recorders import live_recorders
from snapshot.store import Store


class Status:
    def __init__(self, runs: list[StoredRun]) -> None:
        self._runs = runs
        hooks = installed_hooks([project_of(Path.cwd()), Path.cwd()])
        self._hooks = [(hook, list(problems(hook))) for hook in hooks]
        self._recorders = live_recorders()
        self._size, self._limit = Store(home.store_folder()).size(), home.store_limit()

    @property
    def works(self) -> bool:
        return not any(found for _, found in self._hooks)

    def to_json(self) -> dict[str, Any]:
        return {
            "hooks": [
                self._agent(name) | {"last_event": iso_time(self._last_event(name))}
                for name in AGENTS
            ],
            "recording": list(self._recording()),
            "store": {"bytes": self._size, "limit": self._limit, "runs": len(self._runs)},
            "data_folder": str(home.data_folder()),
        }

    def lines(self) -> Iterator[str]:
        for name in AGENTS:
            yield from self._agent_lines(name)
        recording = list(self._recording())
        yield "" if recording else "\nNothing is being recorded now."
        for one in recording:
            what = (
                f"{one['id']} ({one['source']}) in {one['project']}" if one["id"] else one["path"]
            )
            yield one_line(f"Recording {what or 'a run'}, process {one['pid']}")
        share = f"{size_in_words(self._size)} of {size_in_words(self._limit)}"
        runs = count(len(self._runs), "run")
        yield one_line(f"The store holds {share}, for {runs}, in {home.data_folder()}.")
        if self._size >= 0.9 * self._limit:
            yield "When it is full, no content is kept. Make room with `replay gc --older-than`."

    def _agent_lines(self, name: str) -> Iterator[str]:
        agent, when = self._agent(name), local_time(self._last_event(name))
        state, colour = ("works", "green") if agent["works"] else ("BROKEN", "red")
        if not agent["installed"]:
            state, colour = "not installed", "yellow"
        event = f"last event {when}" if when else "no event yet" * agent["installed"]
        yield f"{name:<13}{style(state, fg=colour)}{' ' * (15 - len(state))}{event}".rstrip()
        advice = [AGENTS[name].advice] if agent["works"] and not when else []
        for line in filter(None, (*agent["settings"], *agent["problems"], *advice)):
            yield f"  {one_line(line)}"
        if agent["missed"]:
            yield f"  It missed events of {count(agent['missed'], 'conversation')}."

    def _agent(self, name: str) -> dict[str, Any]:
        hooks = [(hook, found) for hook, found in self._hooks if hook.agent.name == name]
        found = list(dict.fromkeys(problem for _, each in hooks for problem in each))
        return {
            "agent": name,
            "installed": bool(hooks),
            "works": bool(hooks) and not found,
            "settings": [str(hook.settings) for hook, _ in hooks],
            "problems": found,
            "missed": sum(1 for _ in home.live_folder().glob(f"{name}-*.missed")),
        }

    def _last_event(self, name: str) -> float | None:
        hooked = (run for run in self._runs if run.live and run.source == name)
        return max((run.modified for run in hooked), default=None)

    def _recording(self) -> Iterator[dict[str, Any]]:
        by_name = {os.path.basename(run.path): run for run in self._runs}
        by_path = {run.path: run for run in self._runs}
        for recorder in self._recorders:
            path = recorder.run
            run = path and (by_path.get(str(path)) or by_name.get(path.name))
            yield {
                "id": run and run.id,
                "source": run and run.source,
                "project": run and run.workspace,
                "path": path and str(path),
                "pid": recorder.pid,
            }
