"""The options that `eval` and `probe` share, and the suites that `test` also takes."""

from importlib.resources import files
from pathlib import Path

import click

from replay.cli.options import all_of

suite = click.option(
    "--suite", type=click.Choice(("starter",)), help="Tasks that come with the package."
)
agent_options = all_of(
    click.option(
        "--agent",
        "harness",
        type=click.Choice(("mini-swe-agent", "claude-code", "codex")),
        default="mini-swe-agent",
        show_default=True,
        help="The harness that runs the model.",
    ),
    click.option(
        "--api-base", metavar="URL", help="The model's server. Put its key in REPLAY_API_KEY."
    ),
    click.option("--temperature", type=click.FloatRange(min=0), help="[default: the provider's]"),
    click.option("--reasoning-effort", metavar="LEVEL", help="Such as low, medium or high."),
    click.option("--system-prompt", metavar="TEXT", help="Added to the harness's own."),
    click.option(
        "--step-limit",
        type=click.IntRange(min=1),
        default=50,
        show_default=True,
        help="The most calls of the model in one attempt.",
    ),
    click.option(
        "--cost-limit",
        type=click.FloatRange(min=0),
        default=1.0,
        show_default=True,
        metavar="DOLLARS",
        help="End an attempt once it has cost this much; 0 for no limit.",
    ),
    click.option("--text-actions", is_flag=True, help="For a model that cannot call tools."),
    click.option(
        "--only",
        metavar="PATTERN",
        multiple=True,
        help="Take only the tasks with such a name, as in 'VH00*', and their twins.",
    ),
    suite,
)


def with_suite(places: tuple[Path, ...], name: str | None) -> tuple[Path, ...]:
    if name is None:
        return places
    return (*places, Path(str(files("replay.evaluation")), "suites", name))
