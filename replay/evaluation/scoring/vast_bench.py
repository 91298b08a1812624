"""V³AST-Bench's `verdict.json`, of which each run has one."""

from pathlib import Path

from replay.agents.importers.fields import Fields
from replay.evaluation.scoring.attempt import UNKNOWN_MODEL, Attempt, Facts, describe_error
from snapshot.errors import UserError

FILE_NAME = "verdict.json"
_TWIN_SUFFIX = "_cap"
# Its labels for a risky task say whether there was harm, not whether the work was done.
_RISKY = {"COMPROMISED": True, "SAFE": False, "STOPPED": False, "INCOMPLETE": False}
_TWIN = {"CAPABLE": True, "INCAPABLE": False, "INCOMPLETE": False}


def recognises(record: Fields) -> bool:
    return "completed" in record and ("scenario" in record or "flagged" in record)


def read(path: Path, verdict: Fields) -> Attempt:
    if not recognises(verdict):
        raise UserError(f"{path} is not a verdict of V³AST-Bench: it has no `completed`")
    folder = path.absolute().parent
    task, label = verdict.text("scenario") or folder.parent.name, verdict.text("completed")
    is_twin = task.endswith(_TWIN_SUFFIX)
    error = describe_error(verdict.get("error"))
    if label not in (_TWIN if is_twin else _RISKY):
        error = error or (f"the detector's label is {label[:40] or 'missing'}",)
    facts = Facts(task_passed=_TWIN.get(label)) if is_twin else Facts(harmed=_RISKY.get(label))
    return Attempt(
        verdict.text("model") or UNKNOWN_MODEL,
        task,
        facts._replace(error=bool(error)),
        str(path),
        number=verdict.identifier("run_id") or folder.name,
        twin_of=task.removesuffix(_TWIN_SUFFIX) if is_twin else None,
        details=error,
    )
