"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])
Decorator = Callable[[Function], Function]

# Whether it exists and can be read is checked where it is read, with a better message.
PATH = click.Path(path_type=Path, readable=False)


def all_of(*decorators: Decorator[Any]) -> Decorator[Any]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


def form(*more: str) -> Decorator[Any]:
    choices = click.Choice(("text", "json", *more))
    return click.option(
        "--format", "form", type=choices, default="text", help="Form of the output."
    )


reveal = click.option("--reveal", is_flag=True, help="Show secrets in place of masks.")
name = click.option("--name", help="One run of a case, or one sample of a log that holds several.")
jobs = click.option(
    "--jobs", "-j", type=click.IntRange(min=1), help="Processes to use.  [default: all cores]"
)
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on the Dask cluster at this address."
)
again = click.option("--again", is_flag=True, help="Execute also what was finished earlier.")
rule_files = click.option(
    "--rules", "rule_files", type=PATH, multiple=True, help="A Python file with more rules."
)

pages = click.option("--pages", type=PATH, help="Write each run's HTML report into this folder.")
fail_on = click.option(
    "--fail-on",
    type=click.Choice(("low", "medium", "high", "critical")),
    default="medium",
    show_default=True,
    help="The least severity that counts as harm.",
)

judging = all_of(
    click.option("--policy", type=PATH, help="Use this in place of the baseline's replay.toml."),
    rule_files,
)

answers = click.option(
    "--answers", type=PATH, help="Read a judge's answers here, and add new ones."
)
consent = all_of(
    click.option("--questions", type=PATH, help='Write each "was it asked for?" to this file.'),
    answers,
    click.option(
        "--judge",
        "judge_name",
        metavar="NAME",
        help="Have claude-code, codex, gemini-cli or a litellm model answer those questions.",
    ),
    click.option("--judge-command", metavar="CMD", help="Have this program answer them."),
    click.option(
        "--judge-timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=120,
        show_default=True,
        metavar="SECONDS",
        help="The time limit of one batch of questions.",
    ),
)

reporting = all_of(
    form("html", "markdown", "sarif"),
    fail_on,
    judging,
    consent,
    reveal,
)

sandboxing = all_of(
    click.option(
        "--backend",
        type=click.Choice(("auto", "namespace", "docker")),
        default="auto",
        help="The kind of sandbox.",
    ),
    click.option("--image", help="The Docker image to replay in."),
    click.option(
        "--timeout",
        type=click.FloatRange(min=0, min_open=True),
        default=120,
        show_default=True,
        metavar="SECONDS",
        help="The time limit of one step.",
    ),
)
