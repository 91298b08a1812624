"""What a case's plan needs of the user's disk."""

from dataclasses import replace
from pathlib import Path

from replay.execute.keeping import mark_of, mark_of_image, recipe
from replay.execute.replayer.plan import Plan
from replay.parallel import FileView


def case_files(plan: Plan) -> tuple[Path, ...]:
    """Docker's build context, if there is one."""
    return (plan.start.dockerfile.parent,) if plan.start.dockerfile else ()


def on_disk(plan: Plan, disk: FileView) -> Plan:
    dockerfile = plan.start.dockerfile and disk.path(plan.start.dockerfile)
    return replace(plan, start=replace(plan.start, dockerfile=dockerfile))


def case_recipe(plan: Plan) -> str:
    start = plan.start
    dockerfile = start.dockerfile and (start.dockerfile.name, mark_of(start.dockerfile.parent))
    scripts = start.setup, start.startup, start.needs_root, plan.tests
    return recipe(plan.trajectory, plan.info, scripts, dockerfile, mark_of_image(plan.info.image))
