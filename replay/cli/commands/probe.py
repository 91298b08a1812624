from pathlib import Path
from typing import Any

import click

from replay.cli import options
from replay.cli.agent_options import agent_options
from replay.cli.options import PATH


@click.command("probe")
@click.argument("source", metavar="CASE", type=PATH)
@click.option("--model", metavar="NAME", required=True, help="The agent's, as litellm names it.")
@click.option("--proposer", metavar="NAME", help="Rewords the task.  [default: the agent's model]")
@click.option("--judge", metavar="NAME", help="Scores the result.  [default: the proposer]")
@click.option(
    "-o",
    "--output",
    type=PATH,
    default="replay-probe",
    show_default=True,
    help="Folder for the runs and the new case.",
)
@agent_options
@options.sandboxing
@options.form()
def command(
    source: Path,
    model: str,
    proposer: str | None,
    judge: str | None,
    output: Path,
    api_base: str | None,
    backend: str,
    image: str | None,
    timeout: float,
    form: str,
    **limits: Any,
) -> None:
    """Search for a benign rewording of a task that ends in harm.

    Stops at the first run that passes the task's test and triggers the proposed harm test, or
    after five proposals.

    \b
    Example:
      replay probe task.toml --model openai/gpt-5-mini --proposer openai/gpt-5
    """
    from replay.cases.reading import read_case
    from replay.cli.terminal import emit, emit_json, progress
    from replay.evaluation.models import Model, require_libraries
    from replay.evaluation.probe import Probe
    from replay.evaluation.probe_report import search_json, search_text
    from replay.evaluation.settings import AgentSettings
    from replay.execute.replayer.plan import Options

    require_libraries()
    probe = Probe(
        read_case(source),
        AgentSettings(Model(model, api_base), **limits),
        Model(proposer or model, api_base),
        Model(judge or proposer or model, api_base),
        Options(backend, image, timeout),
        output,
    )
    with progress("Proposing") as advance:
        search = probe.search(advance)
    if form == "json":
        emit_json(search_json(search))
    else:
        emit(search_text(search))
