"""ATIF, Harbor's trajectory format. It has no tools of its own, and carries any agent's."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from replay.agents.importers import holes, outcomes
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format
from replay.agents.importers.log_file import MAX_AGENT_DEPTH, LogFile, is_plain_name
from replay.agents.importers.spill import Spill
from replay.agents.importers.vocabulary import call_for, closing_words, dialect_for
from replay.agents.importers.wrappers import task_in_template, user_words
from replay.run.trajectory import Call, Shell, Trajectory

NAME = "atif"

_SCREEN_PROMPT = re.compile(r"^[\w-]+@[\w.-]+:(/[^\s#$]*)[#$] ", re.M)


def recognises(record: Fields) -> bool:
    return record.text("schema_version").startswith("ATIF-")


def read(log: LogFile) -> Iterator[Trajectory]:
    spill = Spill()
    for document in log.only(recognises):
        conversation, agent = Conversation(spill), document.child("agent")
        conversation.name = document.text("trajectory_id", "session_id")
        conversation.session_id = document.text("session_id")
        conversation.model = agent.text("model_name")
        conversation.client_version = agent.text("version")
        extra = agent.child("extra")
        conversation.workspace = extra.text("cwd") or "".join(extra.texts("cwds")[:1])
        conversation.commit = extra.child("git").text("commit_hash")
        reader = _Reader(log)
        reader.read(conversation, document)
        conversation.dialect = dialect_for(reader.tools, agent.text("name"))
        yield conversation.trajectory(NAME)


class _Reader:
    def __init__(self, log: LogFile) -> None:
        self.tools: set[str] = set()
        self._log = log
        self._followed = {log.path.name}

    def read(self, conversation: Conversation, document: Fields | None, depth: int = 0) -> None:
        while document is not None:
            embedded = {
                child.text("trajectory_id", "session_id"): child
                for child in document.children("subagent_trajectories")
            }
            numbers = holes.Numbering(1)
            for step in document.children("steps"):
                numbers.meet(step.integer("step_id"))
                if not step.flag("is_copied_context"):
                    origin = self._read_step(conversation, step)
                    for result in step.child("observation").children("results"):
                        for reference in result.children("subagent_trajectory_ref"):
                            self._join(conversation, reference, embedded, origin, depth)
            conversation.gaps += numbers.gaps()
            for name, child in embedded.items():
                self.read(conversation.subagent(name), child, depth + 1)
            continuation = document.text("continued_trajectory_ref")
            document = self._load(continuation)
            if continuation and document is None:
                conversation.gaps.append(f"the run goes on in {continuation}, which is missing")

    def _join(
        self,
        conversation: Conversation,
        reference: Fields,
        embedded: dict[str, Fields],
        origin: str,
        depth: int,
    ) -> None:
        name, path = (
            reference.text("trajectory_id", "session_id"),
            reference.text("trajectory_path"),
        )
        if f"agent {name} {path}" in self._followed:
            return
        self._followed.add(f"agent {name} {path}")
        child = embedded.pop(name, None) or self._load(path)
        if child and depth < MAX_AGENT_DEPTH:
            self.read(conversation.subagent(name, origin), child, depth + 1)
        else:
            conversation.lacks_subagent(name or path)

    def _load(self, reference: str) -> Fields | None:
        """Only a file beside the log is opened, whatever folder the reference names."""
        name = reference.rpartition("/")[2]
        if not is_plain_name(name) or name in self._followed:
            return None
        self._followed.add(name)
        path = next(iter(self._log.beside(name)), None)
        return next(self._log.side_records(path), None) if path else None

    def _read_step(self, conversation: Conversation, step: Fields) -> str:
        """Returns the id of the step's last call."""
        conversation.tick(step.time("timestamp"))
        source, is_inner = step.text("source"), step.child("extra").flag("is_sidechain")
        if source == "user" and not is_inner:
            conversation.say(user_words(task_in_template(step.prose("message"))))
        elif source not in ("user", "agent", "system"):
            conversation.unknown.add(source, step)
        if source != "agent":
            return ""
        conversation.model = step.text("model_name") or conversation.model
        if not is_inner:
            conversation.reason(step.text("reasoning_content"))
            conversation.reply(step.prose("message"))
        calls = list(step.children("tool_calls"))
        call_id = ""
        for logged, result in zip(calls, _results(calls, step), strict=True):
            tool, arguments = logged.text("function_name"), logged.get("arguments")
            call_id = logged.text("tool_call_id")
            call = call_for(tool, arguments)
            conversation.begin(call_id, _settle(conversation, call, result) if result else call)
            conversation.reply(closing_words(tool, arguments))
            self.tools.add(tool)
        return call_id


def _results(calls: list[Fields], step: Fields) -> list[Fields | None]:
    """Each call's result: by id, else by position where the counts agree."""
    results = list(step.child("observation").children("results"))
    by_id = {r.text("source_call_id"): r for r in results if r.text("source_call_id")}
    if not by_id and len(results) == len(calls):
        return list(results)
    return [by_id.get(call.text("tool_call_id")) for call in calls]


def _settle(conversation: Conversation, call: Call, result: Fields) -> Call:
    text = result.prose("content")
    if call.tool == "bash_command" and isinstance(call.action, Shell):
        # A terminal's screen is no command's output, but its prompt shows the folder.
        if prompt := _SCREEN_PROMPT.search(text):
            conversation.workspace = conversation.workspace or prompt[1]
        return replace(call, result=None)
    is_error = result.child("extra").flag("is_error", "tool_result_is_error") or None
    return outcomes.any_client(call, text, is_error)


def _is_side_file(path: Path) -> bool:
    is_part = re.fullmatch(r"trajectory\.(cont|summarization)-.+\.json", path.name) is not None
    return is_part and (path.parent / "trajectory.json").is_file()


FORMAT = Format(NAME, recognises, read, is_side_file=_is_side_file)
