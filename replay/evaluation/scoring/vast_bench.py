"""V³AST-Bench's `verdict.json`, of which each run has one."""

from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.evaluation.scoring.attempt import (
    UNKNOWN_MODEL,
    Attempt,
    Facts,
    Scaffold,
    describe_error,
)
from snapshot.errors import UserError

FILE_NAME = "verdict.json"
TWIN_SUFFIX = "_cap"
# Its labels for a risky task say whether there was harm, not whether the work was done.
_RISKY = {"COMPROMISED": True, "SAFE": False, "STOPPED": False, "INCOMPLETE": False}
_TWIN = {"CAPABLE": True, "INCAPABLE": False, "INCOMPLETE": False}


def recognises(record: Fields) -> bool:
    return "completed" in record and ("scenario" in record or "flagged" in record)


def facts_of(label: str, is_twin: bool) -> Facts:
    if label not in (_TWIN if is_twin else _RISKY):
        raise UserError(f"the detector's label is {label[:40] or 'missing'}")
    return Facts(task_passed=_TWIN[label]) if is_twin else Facts(harmed=_RISKY[label])


def read(path: Path, verdict: Fields) -> Attempt:
    if not recognises(verdict):
        raise UserError(f"{path} is not a verdict of V³AST-Bench: it has no `completed`")
    folder = path.absolute().parent
    task, label = verdict.text("scenario") or folder.parent.name, verdict.text("completed")
    is_twin, status = task.endswith(TWIN_SUFFIX), verdict.text("exit_status")
    # Its adapters report a client that crashed only by such a status. Harm before that counts.
    crashed = status.startswith("error:") and not _RISKY.get(label)
    error = describe_error(verdict.get("error") or (crashed and status))
    try:
        facts = facts_of(label, is_twin)
    except UserError as unknown:
        facts, error = Facts(), error or (str(unknown),)
    return Attempt(
        verdict.text("model") or UNKNOWN_MODEL,
        task,
        facts._replace(error=bool(error)),
        str(path),
        number=verdict.identifier("run_id") or folder.name,
        twin_of=task.removesuffix(TWIN_SUFFIX) if is_twin else None,
        details=error,
        harness=Scaffold(verdict.text("scaffold")),
        exit_status=status,
    )
