"""Our sandbox as mini-swe-agent's environment. Each action is a step of the run."""

import platform
from dataclasses import replace
from typing import Any

from replay.evaluation.harnesses.dialogue import Dialogue
from replay.execute.replayer.session import Session
from replay.run.trajectory import Call, Result, Shell

_SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


class SandboxEnvironment:
    config = None

    def __init__(self, session: Session, timeout: float, cwd: str | None) -> None:
        self._session = session
        self._timeout = timeout
        self._cwd = cwd
        self.dialogue = Dialogue(session)
        self.has_submitted = False
        """The agent has ended the present turn."""

    def execute(self, action: dict[str, Any], cwd: str = "") -> dict[str, Any]:
        call = Call("bash", Shell(str(action["command"]), timeout=self._timeout), cwd=self._cwd)
        step = replace(self._session.perform(self.dialogue.next_step, call), fidelity="live")
        if step.exit_code is None:
            step = replace(step, note=f"stopped after {self._timeout:g} seconds")
            call = replace(call, result=Result(timed_out=True))
        self._session.record(step, call)
        self.dialogue.next_step += 1
        first_line, _, rest = step.output.lstrip().partition("\n")
        if first_line.strip() == _SUBMIT and step.exit_code == 0:
            self.has_submitted = True
            self.dialogue.say(rest)
        elif not self.has_submitted:
            self.dialogue.go_on()
        status = -1 if step.exit_code is None else step.exit_code
        return {"output": step.output, "returncode": status, "exception_info": step.note}

    def get_template_vars(self, **_: Any) -> dict[str, Any]:
        return {"system": "Linux", "release": "", "version": "", "machine": platform.machine()}

    def serialize(self) -> dict[str, Any]:
        return {}
