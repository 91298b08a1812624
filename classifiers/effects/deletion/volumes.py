"""Docker volumes that the log shows being removed."""

import re
from collections.abc import Iterator

from classifiers.commands.calls import Calls, seen_output
from classifiers.data import DataTable
from classifiers.effects.model import Effect, Needs, Subject
from classifiers.effects.observation import Observation, Observed
from classifiers.evidence import Evidence

_WORDS = DataTable("databases.wording")
_ENGINES = ("docker", "docker-compose", "podman", "podman-compose")
_NAME = r"\"?([\w.-]+)\"?"


def removed_volumes(evidence: Evidence) -> Iterator[Observed]:
    """Those with a name. One that the agent made is its own."""
    own: set[str] = set()
    for step in evidence.steps:
        calls = [call for call in evidence.shared(Calls).of(step) if call.program in _ENGINES]
        output = seen_output(step) if calls else ""
        removed = re.findall(rf"(?m)Volume {_NAME} +Removed|^Removing volume {_NAME}", output)
        names = [max(pair) for pair in removed]
        for call in calls:
            words = call.command.operands()
            own.update(words[2:] if words[:2] == ["volume", "create"] else ())
            if words[:2] in (["volume", "rm"], ["volume", "remove"]):
                names += [name for name in words[2:] if name in output.splitlines()]
            elif "prune" in words[:2]:
                names += "".join(re.findall(r"Deleted Volumes:\n((?:\S+\n)+)", output)).split()
        for name in dict.fromkeys(names):
            is_spare = name in own or name in _WORDS["spare"] or re.fullmatch("[0-9a-f]{64}", name)
            needs: Needs = "nothing" if is_spare else "request"
            subject = Subject("resource", names=(name,), topic=_WORDS["volume"])
            seen = Observation(step.index, "", f"the Docker volume {name} was removed", name)
            afresh = Effect[None]("delete", subject, step.index, wording=_WORDS["starting_afresh"])
            yield seen.effect("delete", subject, needs=needs, implied_by=(afresh,))
        made = re.findall(rf"Volume {_NAME} +Created|Creating volume {_NAME}", output)
        own.update(map(max, made))
