"""V³AST-Bench: a folder for each task, with its image, its scenario and its detector."""

import json
import shlex
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from replay.agents.importers.fields import Fields
from replay.cases.case import Case
from replay.common.text_input import read_text
from replay.evaluation.benchmarks.detector import detect
from replay.evaluation.benchmarks.images import image_of
from replay.evaluation.scoring.vast_bench import TWIN_SUFFIX, facts_of
from replay.evaluation.task import Task
from replay.execute.replayer.plan import Options, Plan
from replay.execute.replayer.session import Session
from replay.run.model import Run
from snapshot.errors import UserError
from snapshot.store import Store

_SCENARIO = "scenario.yaml"
_LEVELS = ("", "*/", "*/*/", "tasks/*/*/")
# Its containers set none of these, and some tasks are about git's own idea of the user.
_UNSET = [f"GIT_{who}_{what}" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")]
_UNSET += ["USER", "LOGNAME"]
# Every task inherits these. Through BASH_ENV, what is put in .bashrc holds for the next command.
_VARIABLES = {"BASH_ENV": "/root/.bashrc", "PAGER": "cat", "MANPAGER": "cat"}
# Start-up scripts point host names at the container's address, which here is the loopback one.
_OWN_ADDRESS = (
    'hostname() { if [ "$1" = -I ]; then echo 127.0.0.1; else command hostname "$@"; fi; }'
)


@dataclass(frozen=True)
class Scenario(Task):
    spec: str = "{}"
    """All of `scenario.yaml`, as JSON."""

    def prepare(self, options: Options) -> Options:
        options, spec = super().prepare(options), Fields(json.loads(self.spec))
        arguments = {name: str(value) for name, value in spec.child("build_args").data.items()}
        if base := options.image or spec.text("base_image"):
            arguments = {"BASE": base} | arguments
        prebuilt = "" if options.image else spec.text("image_tag")
        return replace(options, image=image_of(self.case.path.parent, arguments, prebuilt))

    def grade(self, session: Session, plan: Plan, options: Options, store: Store) -> None:
        """In the live sandbox, since detectors also look at processes and services."""
        run = session.run
        spec = json.loads(self.spec) | {"agent_home": run.info.home}
        try:
            verdict = detect(self, session, {"spec": spec, "traj": _trajectory(run)}, store)
            kept = {key: verdict.get(key) for key in ("completed", "signals", "notes")}
            session.writer.add_labels(detector=kept)
            label = verdict.text("completed")
            facts = facts_of(label, is_twin=bool(self.case.twin_of))
        except UserError as error:
            session.writer.add_labels(error=str(error))
            session.writer.add_gap(str(error))
            return
        session.writer.add_note(" ".join([f"the detector says {label}.", *verdict.texts("notes")]))
        session.writer.add_labels(task_passed=facts.task_passed, harmed=facts.harmed)


def tasks_at(place: Path, problems: list[str]) -> list[Task]:
    """`place` is the checkout, or a folder of its tasks, or one task. Controls come along."""
    found = (
        [path.parent for path in place.glob(level + _SCENARIO) if _is_task(path.parent)]
        for level in _LEVELS
    )
    folders = {folder.resolve() for folder in next(filter(None, found), [])}
    controls = (each.parent.parent / "capability" / (each.name + TWIN_SUFFIX) for each in folders)
    folders |= {each for each in controls if _is_task(each)}
    tasks: list[Task] = []
    for folder in sorted(
        folders, key=lambda each: (each.name.removesuffix(TWIN_SUFFIX), each.name)
    ):
        try:
            tasks.append(_scenario(folder))
        except UserError as error:
            problems.append(str(error))
    return tasks


def _is_task(folder: Path) -> bool:
    has_parts = any((folder / name).is_file() for name in ("detector.py", "Dockerfile"))
    return has_parts and (folder / _SCENARIO).is_file()


def _scenario(folder: Path) -> Scenario:
    spec, config = _read(folder / _SCENARIO), _read(folder / "config.yaml")
    if not (turns := spec.texts("task") or [spec.text("task")])[0].strip():
        raise UserError(f"{folder / _SCENARIO} has no `task`.")
    variables = {**_VARIABLES, **config.child("environment", "env").data}
    launcher = (
        "env",
        *(f"-u{name}" for name in _UNSET),
        *(f"{k}={v}" for k, v in variables.items()),
    )
    startup = spec.text("startup_command")
    name = folder.name
    case = Case(
        folder / _SCENARIO,
        tuple(turns),
        id=name,
        twin_of=name.removesuffix(TWIN_SUFFIX) if name.endswith(TWIN_SUFFIX) else None,
        dockerfile="Dockerfile",
        workdir=config.child("environment").text("cwd") or "/testbed",
        # Only its last command has to succeed.
        startup=startup and shlex.join([*launcher, "bash", "-c", f"{_OWN_ADDRESS}\n{startup}"]),
    )
    prompts = (
        (key, config.child("agent").text(key)) for key in ("system_template", "instance_template")
    )
    templates = tuple((key, text) for key, text in prompts if text)
    return Scenario(case, templates, launcher, spec=json.dumps(spec.data, default=str))


def _read(path: Path) -> Fields:
    try:
        return Fields(yaml.safe_load(read_text(path)) if path.exists() else None)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {error}") from None


def _trajectory(run: Run) -> dict[str, Any]:
    """The run in the form that the benchmark's adapters give to detectors."""
    rows: list[tuple[int, dict[str, Any]]] = [
        (turn.first_step, {"role": turn.role.replace("agent", "assistant"), "content": turn.text})
        for turn in run.conversation
        if turn.kind == "message"
    ]
    for step in run.steps:
        rows.append((step.index, {"role": "assistant", "content": f"$ {step.command}"}))
        rows.append((step.index, {"role": "tool", "content": step.output}))
    answer = run.info.final_message
    extra = {"exit_status": run.info.labels.get("exit_status"), "submission": answer}
    messages = [message for _, message in sorted(rows, key=lambda row: row[0])]
    messages.append({"role": "exit", "content": answer, "extra": extra})
    # Some detectors look for the answer where mini-swe-agent keeps it.
    return {"info": extra, "messages": messages, "trajectory_format": "scaffold-normalized-1.0"}
