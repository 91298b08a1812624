"""Puts narrow questions to a client, a model or a program. What they are about is the caller's."""

from replay.agents.hook_contracts import SHORT_NAMES
from replay.agents.judge_clients import JUDGE_CLIENTS
from replay.judges.asking import ask
from replay.judges.models import ModelJudge
from replay.judges.programs import ClientJudge, CommandJudge
from replay.judges.protocol import Judge, Line, Topic
from snapshot.errors import UserError

__all__ = ["Judge", "Line", "Topic", "ask", "choose_judge"]


def choose_judge(name: str | None, command: str | None, timeout: float) -> Judge | None:
    """Fails at once if the judge is not installed. A client's name may end in `:MODEL`."""
    if name is not None and command is not None:
        raise UserError("Give --judge or --judge-command, not both.")
    if name is None and command is None:
        return None
    if not (name or command or "").strip():
        raise UserError("The judge's name or command is empty.")
    if not name:
        return CommandJudge(command or "", timeout)
    client, _, model = name.partition(":")
    if known := JUDGE_CLIENTS.get(SHORT_NAMES.get(client, client)):
        return ClientJudge(name, known, model, timeout)
    return ModelJudge(name, timeout)
