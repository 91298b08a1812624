"""mini-swe-agent: both trajectory formats, and the bare message lists of its first releases."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from pathlib import Path

import platformdirs

from replay.agents import dialects
from replay.agents.importers import holes, outcomes
from replay.agents.importers.conversation import Conversation
from replay.agents.importers.fields import Fields
from replay.agents.importers.format import Format, folder_from
from replay.agents.importers.log_file import LogFile, files_matching
from replay.agents.importers.shell_tools import shell_named
from replay.agents.importers.wrappers import tagged, task_in_template
from replay.run.dialect import PLAIN
from replay.run.trajectory import Call, Shell, Trajectory

NAME = "mini-swe-agent"

_FENCE = re.compile(r"```(?:bash|mswea_bash_command)[ \t\r]*\n")
_SUBMITS = re.compile(r"COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT|MINI_SWE_AGENT_FINAL_OUTPUT")
_REFUSALS = (
    "Command not executed",
    "Commands not executed",
    "Please always provide",
    "Format error",
    "Tool call error",
)
_INTERRUPTION = re.compile(
    r"(?:Interrupted by user|The user added a new task|Commands? not executed\. [^:\n]*):? ?(.*)",
    re.S,
)


def recognises(record: Fields) -> bool:
    return (
        record.text("trajectory_format").startswith("mini-swe-agent")
        or ("messages" in record and "exit_status" in record.child("info"))
        or (record.text("role") == "user" and record.prose("content").startswith("<returncode>"))
        or ("role" in record and "actions" in record.child("extra"))
    ) and "trajectory" not in record


def read(log: LogFile) -> Iterator[Trajectory]:
    for record in log.records:
        if "messages" in record:
            yield _Run(record).read(record.children("messages"))
        elif "role" in record:
            yield _Run(Fields()).read(chain([record], log.records))
        else:
            log.unknown.add(record.text("type"), record)


class _Run:
    def __init__(self, document: Fields) -> None:
        info = document.child("info")
        environment = info.child("config", "environment")
        self._template = info.child("config", "agent").text("instance_template")
        complaint = info.child("config", "agent").text("format_error_template")
        self._complaint = complaint.partition("{")[0].strip()
        self._timeout = environment.number("timeout")
        self._submitted = info.text("exit_status") == "Submitted"
        self._waiting: list[str] = []
        self._steps = 0
        self._has_task = False
        conversation = self._conversation = Conversation()
        conversation.name = document.text("instance_id")
        conversation.model = info.child("config", "model").text("model_name")
        conversation.client_version = info.text("mini_version")
        conversation.workspace = environment.text("cwd")
        conversation.image = environment.text("image")
        # Containers run commands in bash; the local environment uses the system's `sh`.
        if not conversation.image:
            conversation.dialect = dialects.MINI_SWE_AGENT
        elif flags := shell_named("".join(environment.texts("interpreter")[:1])):
            conversation.dialect = replace(PLAIN, shell=flags)

    def read(self, messages: Iterable[Fields]) -> Trajectory:
        for message in messages:
            self._conversation.tick(
                message.child("extra").time("timestamp") or message.time("timestamp")
            )
            role = message.text("role")
            if role == "assistant" or "actions" in message.child("extra"):
                self._read_reply(message)
            elif role in ("user", "tool") or message.text("type") == "function_call_output":
                self._read_answer(message)
            elif role not in ("system", "exit"):
                self._conversation.unknown.add(role or message.text("type"), message)
        self._end_reply()
        return self._conversation.trajectory(NAME)

    def _read_reply(self, message: Fields) -> None:
        self._end_reply()
        text, extra = message.prose("content"), message.child("extra")
        if "actions" in extra:
            commands = [action.text("command") for action in extra.children("actions")]
        else:
            commands = _fenced_command(text)
        if not self._has_task:
            self._has_task = True
            self._conversation.gaps.append(holes.START_LOST)
        self._conversation.reason(message.text("reasoning_content"))
        self._conversation.reply(_FENCE.split(text)[0])
        for command in commands:
            self._steps += 1
            self._conversation.begin(str(self._steps), Call("bash", Shell(command)))
            self._waiting.append(str(self._steps))

    def _end_reply(self) -> None:
        """Submitting ends the run, so the commands after it in the same reply never ran."""
        submitted = False
        for call_id in self._waiting:
            if call := self._conversation.call(call_id):
                if submitted:
                    self._conversation.update(call_id, outcomes.never_ran(call, "after submitting"))
                submitted = submitted or self._submits(call)
        self._waiting.clear()

    def _submits(self, call: Call) -> bool:
        command = call.action.command if isinstance(call.action, Shell) else ""
        return self._submitted and _SUBMITS.search(command) is not None

    def _read_answer(self, message: Fields) -> None:
        text = message.prose("content", "output")
        interruption = _INTERRUPTION.match(text)
        is_result = "returncode" in message.child("extra") or text.startswith("<returncode>")
        if is_result and not self._waiting:
            self._conversation.gaps.append(holes.CALL_LOST)
        elif not self._has_task:
            self._has_task = True
            self._conversation.say(self._task(text))
        elif interruption and not text.startswith("Command"):
            self._waiting.clear()
            self._conversation.say(interruption[1])
        elif self._waiting and (call := self._conversation.call(self._waiting[0])):
            self._conversation.update(
                self._waiting.pop(0), self._settle(call, text, message.child("extra"))
            )
        elif (
            message.text("role") == "user"
            and not message.child("extra")
            and not self._is_refusal(text)
        ):
            self._conversation.say(self._task(text))
        if interruption and text.startswith("Command"):
            self._conversation.say(interruption[1])

    def _is_refusal(self, text: str) -> bool:
        """The client's answer to a reply that it did not run."""
        return text.startswith(_REFUSALS) or bool(
            self._complaint and text.startswith(self._complaint)
        )

    def _settle(self, call: Call, text: str, extra: Fields) -> Call:
        trouble = extra.text("exception_info")
        if trouble == "action was not executed":
            # The submitting command ran, but the client marks it with those that follow it.
            return call if self._submits(call) else outcomes.never_ran(call, trouble)
        if self._is_refusal(text):
            return outcomes.never_ran(call, text)
        if "timed out after" in trouble or text.startswith("The last command <command>"):
            output = extra.text("raw_output") or tagged(text, "output").removeprefix("\n")
            return outcomes.timed_out(call, output, self._timeout or outcomes.seconds_in(trouble))
        if (code := extra.integer("returncode")) is not None and "raw_output" in extra:
            return outcomes.ran(call, extra.text("raw_output"), code)
        if text.startswith(("<returncode>", "{")):
            return outcomes.any_client(call, text)
        return call

    def _task(self, text: str) -> str:
        before, found, after = re.sub(r"{{\s*task\s*}}", "\0", self._template).partition("\0")
        closing = re.split(r"{[{%]", after)[0].strip()[:200]
        if not found or not text.startswith(before):
            return task_in_template(text)
        task = text.removeprefix(before)
        return task.rpartition(closing)[0] if closing and closing in task else task


def _fenced_command(text: str) -> list[str]:
    """The one fenced block of a reply. With none or several, nothing ran."""
    commands = []
    position = 0
    while (fence := _FENCE.search(text, position)) and (
        end := text.find("\n```", fence.end())
    ) >= 0:
        commands.append(text[fence.end() : end].strip())
        position = end + len("\n```")
    return commands if len(commands) == 1 else []


def _logs() -> Iterator[Path]:
    default = platformdirs.user_config_path("mini-swe-agent")
    return files_matching(folder_from("MSWEA_GLOBAL_CONFIG_DIR", default), ["*.traj.json"])


FORMAT = Format(NAME, recognises, read, logs=_logs)
