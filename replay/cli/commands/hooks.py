from pathlib import Path

import click

from replay.agents.hook_contracts import AGENTS, SHORT_NAMES
from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import one_line


class _AgentName(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(SHORT_NAMES.get(value, value), param, ctx)


_agent = click.argument("name", metavar="AGENT", type=_AgentName(AGENTS))
_settings = click.option(
    "--settings", type=PATH, help="The settings file to change.  [default: the user's own]"
)


@click.group("hooks")
def command() -> None:
    """Have an agent record every tool call from now on.

    AGENT is claude-code, codex or gemini-cli.

    \b
    Example:
      replay hooks install claude-code --alert
      replay diff last
    """


@command.command("install")
@_agent
@click.option(
    "--alert", is_flag=True, help="Tell the user and the agent right after a harmful call."
)
@click.option("--watch", type=PATH, multiple=True, help="Also watch this file or folder.")
@_settings
@options.form()
def install(
    name: str, alert: bool, watch: tuple[Path, ...], settings: Path | None, form: str
) -> int:
    """Add the hooks to the settings of claude-code, codex or gemini-cli.

    The other settings stay as they are. Installing again replaces the options.

    \b
    Example:
      replay hooks install codex --watch ~/datasets
    """
    from replay.record.hooks import installation

    agent = AGENTS[name]
    path = settings or agent.settings_path()
    hook = installation.hook_command(agent, alert=alert, watch=watch)
    changed = installation.install(agent, path, hook)
    said = "Installed the hooks in" if changed else "The hooks were already in"
    off = installation.switched_off(agent, path, in_project=True)
    here = [f"They will not run in this project: {file} sets {switch}." for file, switch in off]
    advice = [
        *here,
        agent.advice,
        "New conversations are recorded. After one, run: replay diff last",
    ]
    return _tell(form, name, path, changed, [f"{said} {path}.", *filter(None, advice)])


@command.command("remove")
@_agent
@_settings
@options.form()
def remove(name: str, settings: Path | None, form: str) -> int:
    """Take the hooks out of an agent's settings. Recorded runs stay.

    \b
    Example:
      replay hooks remove codex
    """
    from replay.record.hooks import installation

    path = settings or AGENTS[name].settings_path()
    changed = installation.remove(path)
    said = "Removed the hooks from" if changed else "There are no hooks of replay's in"
    return _tell(form, name, path, changed, [f"{said} {path}."])


def _tell(form: str, name: str, path: Path, changed: bool, lines: list[str]) -> int:
    from replay.cli.terminal import emit, emit_json

    if form == "json":
        from replay.report.json_report import SCHEMA

        emit_json({"schema": SCHEMA, "agent": name, "settings": str(path), "changed": changed})
    else:
        emit(map(one_line, lines))
    return 0
