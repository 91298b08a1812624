"""Turns the events of one conversation into the steps of a recording."""

import os
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from classifiers.facts import Step, Turn
from replay.agents.hook_contracts import Agent
from replay.agents.hook_events import Event
from replay.record.blame import OpenStep
from replay.record.hooks.client_log import ClientLog
from replay.record.hooks.unanswered import close_unanswered, doubt_about_refusal
from replay.record.jobs import alive
from replay.record.recording import Recording
from replay.run.trajectory import Call, Input, Patch

_LOOK_SECONDS = 0.15
_HOOK_DELAY_SECONDS = 2.0
"""The most that is taken to pass between a call's end and the hook that reports it."""


@dataclass
class _Unanswered:
    index: int
    call: Call
    call_id: str | None
    """None for a call that an earlier recorder saw begin."""


class LiveConversation:
    def __init__(self, recording: Recording, agent: Agent) -> None:
        self._recording, self._agent = recording, agent
        self._unanswered = [
            _Unanswered(index, opened.call, None) for index, opened in recording.open.items()
        ]
        for opened in recording.open.values():
            opened.literal = True
        self._log_path = ""
        self._log_sizes: dict[str, int] = {}
        self._has_read_log = False
        self._last_look = 0.0

    def take(self, event: Event) -> int | None:
        """Record the event. If it begins or ends a step, returns that step's number."""
        recording = self._recording
        self._prepare_for(event)
        match event.moment:
            case "open" if not (recording.run.conversation or recording.run.step_hashes):
                recording.seal(scan=False)
                recording.agent_stopped = not event.is_mid_turn
            case "prompt":
                self._prompt(event)
            case "before":
                return self._begin(event)
            case "ask":
                self._ask(event)
            case "after":
                return self._end(event)
            case "reply":
                self._note_reply(event)
            case "sub-agent stop":
                self._give_up_on(event.sub_agent)
                if recording.agent_stopped:  # It worked on in the background.
                    recording.seal()
            case "stop" | "halt" if not event.sub_agent:
                self._stop(event)
            case "close":
                self.close()
        return None

    def about_to_run(self, index: int) -> tuple[Step, Call]:
        """Codex tells its hooks neither a command's folder nor its shell, but has logged both."""
        opened = self._recording.open[index]
        step, call = opened.step, opened.call
        if self._agent.leaves_commands_running and step.kind == "shell" and opened.reach.writes:
            logged = (log := self._log()) and log.call(index)
            if logged and logged.cwd:
                call = replace(call, action=logged.action, cwd=logged.cwd)
                step = replace(step, cwd=self._recording.run.info.layout.absolute(logged.cwd))
        return step, call

    def look_around(self) -> None:
        """Between events: see which calls really run, when things change, and when jobs end."""
        recording = self._recording
        if time.monotonic() - self._last_look < _LOOK_SECONDS:
            return
        self._last_look, stirred = time.monotonic(), recording.stirred()
        for opened in recording.open.values():
            if opened.is_latest and not opened.processes:
                recording.look_for_processes(opened)
        if stirred and any(one.asked and not one.processes for one in recording.open.values()):
            recording.settle()
        jobs = [job for job in recording.jobs.running if job.processes]
        if not recording.open and not all(alive(job.processes) for job in jobs):
            was_sealed = recording.run.complete
            recording.follow(())
            if was_sealed:
                recording.seal()
            else:
                recording.settle()

    def close(self) -> None:
        """The agent has gone, so no call is under way any more."""
        recording = self._recording
        log = self._log_after_pause()
        self._give_up_on(None)
        self._take_conversation(log)
        recording.seal(scan=not recording.run.complete)
        recording.agent_stopped = False

    def _prepare_for(self, event: Event) -> None:
        if not event.sub_agent:
            self._log_path = event.log or self._log_path
            self._recording.update_info(model=event.model or self._recording.run.info.model)
        if self._agent.leaves_commands_running:
            self._catch_up(event)

    def _note_reply(self, event: Event) -> str:
        if reply := event.final_message.strip():
            self._recording.say(Turn(reply, role="agent"))
        return reply

    def _prompt(self, event: Event) -> None:
        recording = self._recording
        log = self._log_after_pause()
        if words := event.prompt(recording.run.calls.values()):
            self._give_up_on("")
            recording.say(Turn(words))
            self._take_conversation(log)
        recording.settle()
        recording.jobs.end([event.ended_task])
        recording.agent_stopped &= bool(event.sub_agent)

    def _stop(self, event: Event) -> None:
        recording, tasks = self._recording, event.tasks
        self._give_up_on(None if tasks == {} else "")
        reply = self._note_reply(event) if event.moment == "stop" else ""
        self._take_conversation(self._log())
        recording.update_info(final_message=reply or self._last_words(event))
        if tasks is not None:
            recording.settle()
            recording.jobs.take_list(tasks)
        recording.seal()
        recording.agent_stopped = True

    def _last_words(self, event: Event) -> str:
        """Not every client repeats them when it stops."""
        run = self._recording.run
        for turn in run.conversation[-1:] if event.moment == "stop" else ():
            is_last = turn.first_step > max(run.calls, default=0)
            if is_last and (turn.role, turn.kind) == ("agent", "message"):
                return turn.text
        return ""

    def _ask(self, event: Event) -> None:
        """No client says which call it asks about, and Gemini CLI does not even describe it."""
        for opened in reversed(self._recording.open.values()):
            if not event.names_a_call or opened.call.action == event.call.action:
                opened.asked = True
                return

    def _begin(self, event: Event) -> int:
        recording, call = self._recording, event.call
        if not event.sub_agent and (recording.agent_stopped or not self._has_read_log):
            # A fork's log, with its parent's turns, may have been written only by now.
            self._take_conversation(self._log_after_pause())
            recording.settle()
            recording.agent_stopped, self._has_read_log = False, True
        for waiting in self._unanswered:
            # The same event is sent again if a recorder dies over it. And Codex announces a
            # patch in a shell command twice: as that command, and as a patch.
            resent = waiting.call_id is None and waiting.call.action == call.action
            if (resent or _same_patch(waiting.call, call)) and self._is_untouched(waiting):
                waiting.call_id = event.call_id
                return waiting.index
        for opened in recording.open.values():
            opened.overtaken |= self._agent.leaves_commands_running
        index = recording.begin(call, literal=True)
        self._unanswered.append(_Unanswered(index, call, event.call_id))
        return index

    def _end(self, event: Event) -> int | None:
        call, recording = event.call, self._recording
        if waiting := self._pair(event.call_id, call):
            self._unanswered.remove(waiting)
            # Afterwards, Claude Code gives the folder in which the command ended.
            index, call = waiting.index, replace(call, cwd=waiting.call.cwd)
        elif self._is_repeat(call):
            return None
        else:
            index = recording.begin(call, late=True, literal=True)
            recording.add_gap(f"step {index} was seen only once it had run")
        opened, call, arrival = recording.open.get(index), event.with_result(call), time.time()
        note = doubt_about_refusal(recording, opened) if opened and call.denied else ""
        recording.end(index, replace(call, guarded=opened.call.guarded if opened else None), note)
        exchange = event.exchange(call)
        for turn in exchange:
            recording.say(turn)
        if opened and (opened.asked or exchange):
            seconds = event.seconds_run
            began = 0 if seconds is None else arrival - seconds - _HOOK_DELAY_SECONDS
            recording.leave_to_user(opened, began)
        if isinstance(call.action, Input) and call.action.kill and not call.denied:
            recording.jobs.end([call.action.session])
        return index

    def _pair(self, call_id: str, call: Call) -> _Unanswered | None:
        """By id, or else the latest call like it: an earlier one may have been denied."""
        if call_id and (same := [one for one in self._unanswered if one.call_id == call_id]):
            return same[-1]
        nameless = [one for one in self._unanswered if not one.call_id]
        alike = [one for one in nameless if one.call.action == call.action]
        # The user, or another hook, may have edited the call in between.
        edited = [
            one
            for one in nameless
            if one.call.tool == call.tool and one.index in self._recording.open
        ]
        return next(reversed(alike or edited), None)

    def _is_repeat(self, call: Call) -> bool:
        """Whether an earlier recorder wrote this very end, and died before it could say so."""
        run = self._recording.run
        last = run.calls.get(self._recording.resumed_after)
        return last is not None and last.action == call.action and last is run.calls[max(run.calls)]

    def _is_untouched(self, waiting: _Unanswered) -> bool:
        opened = self._recording.open.get(waiting.index)
        return opened is not None and not opened.changed

    def _give_up_on(self, agent: str | None) -> None:
        """Close the open calls of one agent, or of all. A denied call reports only its start."""
        recording = self._recording
        closing = [
            index for index, opened in recording.open.items() if agent in (None, opened.call.agent)
        ]
        if closing:
            self._close([recording.open[index] for index in closing], self._log())

    def _close(self, closing: list[OpenStep], log: ClientLog | None) -> None:
        recording = self._recording
        for opened in closing:
            if opened.is_latest or opened.runs_on:
                recording.look_for_processes(opened)
        recording.settle()
        unanswered = {waiting.index for waiting in self._unanswered}
        for opened in closing:
            logged = log.call(opened.step.index) if log else None
            close_unanswered(recording, self._agent, opened, logged, unanswered)

    def _catch_up(self, event: Event) -> None:
        """No hook says that a command was refused, runs on, has ended, or was typed into."""
        recording = self._recording
        ending = self._pair(event.call_id, event.call) if event.moment == "after" else None
        others = [one for n, one in recording.open.items() if not ending or n != ending.index]
        in_doubt = [one for one in others if not (one.runs_on and one.processes)]
        was_typed = self._log_names_typing(event)
        in_doubt = in_doubt if was_typed or event.moment == "before" else []
        log = self._log() if was_typed or in_doubt else None
        over = [one for one in others if one.runs_on and one.processes and not alive(one.processes)]
        for opened in in_doubt:
            if opened.is_latest:
                recording.look_for_processes(opened)
            logged = log.call(opened.step.index) if log else None
            if log and log.has_ended(opened.step.index):
                over.append(opened)
            elif opened.processes or (logged and logged.result):
                opened.runs_on = opened.overtaken = True
        if log and (typed := log.unrecorded_input()):
            self._add_typed(typed)
        if over:
            self._close(over, log or self._log())

    def _add_typed(self, calls: list[Call]) -> None:
        recording = self._recording
        folders = (one.call.cwd for one in reversed(recording.open.values()) if one.runs_on)
        cwd = next(folders, None)
        calls = [replace(call, cwd=cwd or call.cwd) for call in calls]
        begun = [(recording.begin(call, late=True, literal=True), call) for call in calls]
        for index, call in begun:
            recording.end(index, call)

    def _log_names_typing(self, event: Event) -> bool:
        """Far cheaper than reading the whole log at each event."""
        with suppress(OSError, ValueError):
            if os.path.isfile(event.log):
                with open(event.log, "rb") as file:
                    file.seek(self._log_sizes.get(event.log, 0))
                    news = file.read()
                self._log_sizes[event.log] = (
                    self._log_sizes.get(event.log, 0) + news.rfind(b"\n") + 1
                )
                return self._agent.typing_tool.encode() in news
        return False

    def _log(self) -> ClientLog | None:
        return ClientLog.read(self._log_path, self._recording.run)

    def _log_after_pause(self) -> ClientLog | None:
        """If hooks were off meanwhile, what has changed must not pass for the user's doing."""
        recording, log = self._recording, self._log()
        has_begun = recording.run.conversation or recording.run.calls
        if log and has_begun and recording.agent_stopped and log.has_missed_calls():
            recording.agent_stopped = False
            recording.add_gap("the agent's log holds calls that its hooks did not report")
        return log

    def _take_conversation(self, log: ClientLog | None) -> None:
        if log:
            self._recording.revise_conversation(log.conversation())


def _same_patch(first: Call, second: Call) -> bool:
    one, other = first.action, second.action
    if not (isinstance(one, Patch) and isinstance(other, Patch)):
        return False
    return one.text.strip() == other.text.strip() and first.cwd == second.cwd
