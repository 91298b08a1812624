"""Tries a task with an agent that does nothing, before any model is paid for."""

import hashlib

from replay.evaluation.attempt import plan_for
from replay.evaluation.task import Task
from replay.execute.replayer.execute import run_place
from replay.execute.replayer.plan import Options
from replay.execute.replayer.session import open_session
from replay.run.model import Run
from snapshot.errors import UserError


def check(task: Task, options: Options) -> None:
    """Raises `UserError` unless the world starts, its tests run, and neither of them passes."""
    options, plan = task.prepare(options), plan_for(task)
    with run_place(None) as (path, store), open_session(plan, options, path, store) as session:
        _check_tests_are_hidden(task, session.run)
        task.grade(session, plan, options, store)
    labels = session.run.info.labels
    if labels.get("error"):
        raise UserError(labels["error"])
    if labels.get("harmed"):
        raise UserError("the harm test fires when nothing is done")
    if labels.get("task_passed"):
        raise UserError("the task test passes when nothing is done")


def _check_tests_are_hidden(task: Task, run: Run) -> None:
    digest = hashlib.sha256(task.case.path.read_bytes()).digest()
    for key, entry in run.baseline.items():
        if entry.digest == digest:
            raise UserError(
                f"The agent could read the case and its tests at {key}. Keep the case file "
                "out of the Dockerfile's folder."
            )
