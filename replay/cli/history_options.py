"""Options of the commands that work on stored runs."""

import click

from replay.cli.options import PATH
from replay.common.times import parse_since


def _seconds(_: click.Context, __: click.Parameter, text: str | None) -> float:
    return 0 if text is None else max(parse_since(text), 1)


since = click.option(
    "--since", metavar="WHEN", callback=_seconds, help="Only runs since then: 12h, 7d or a date."
)
project = click.option("--project", type=PATH, metavar="DIR", help="Only that project's runs.")
after_step = click.option(
    "--step",
    default="end",
    show_default=True,
    metavar="N",
    help="The state after step N; 0 is the baseline.",
)
yes = click.option("--yes", "-y", is_flag=True, help="Do not ask.")
