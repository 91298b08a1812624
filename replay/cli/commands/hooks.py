import sys
from pathlib import Path

import click

from replay.agents.hook_contracts import AGENTS, SHORT_NAMES
from replay.cli import options
from replay.cli.options import PATH
from replay.common.wording import one_line
from snapshot.errors import UserError

_GUARD_SECONDS = 3


class _AgentName(click.Choice[str]):
    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return super().convert(SHORT_NAMES.get(value, value), param, ctx)


_agent = click.argument("name", metavar="AGENT", type=_AgentName(AGENTS))
_settings = click.option(
    "--settings", type=PATH, help="The settings file to change.  [default: the user's own]"
)
_project = click.option(
    "--project", is_flag=True, help="Use this project's settings, which a team can commit."
)
_alert = click.option(
    "--alert", is_flag=True, help="Tell the user and the agent right after a harmful call."
)
_watch = click.option("--watch", type=PATH, multiple=True, help="Also watch this file or folder.")


@click.group("hooks")
def command() -> None:
    """Have an agent record every tool call from now on.

    AGENT is claude-code, codex, gemini-cli, cursor or copilot-cli.

    \b
    Example:
      replay hooks install claude-code --alert
      replay diff last
    """


@command.command("install")
@_agent
@_alert
@click.option("--guard", is_flag=True, help="Rehearse each call first, and stop a harmful one.")
@click.option(
    "--guard-timeout",
    type=click.FloatRange(0.1, 10),
    metavar="SECONDS",
    help=f"How long a rehearsal may run.  [default: {_GUARD_SECONDS}]",
)
@_watch
@click.option(
    "--database",
    "databases",
    multiple=True,
    metavar="URL",
    help="Also record this database, in this project.",
)
@_project
@_settings
@options.form()
def install(
    name: str,
    alert: bool,
    guard: bool,
    guard_timeout: float | None,
    watch: tuple[Path, ...],
    databases: tuple[str, ...],
    project: bool,
    settings: Path | None,
    form: str,
) -> int:
    """Add the hooks to the settings of claude-code, codex, gemini-cli, cursor or copilot-cli.

    The other settings stay as they are. Installing again replaces the options.

    \b
    Example:
      replay hooks install codex --watch ~/datasets
      replay hooks install claude-code --project --guard
    """
    from replay.audit.history.places import project_of
    from replay.record import database_settings
    from replay.record.hooks import installation

    agent, top = AGENTS[name], str(project_of(Path.cwd()))
    urls = database_settings.addresses(databases, top)
    path = _settings_path(name, project, settings)
    seconds = guard_timeout or (_GUARD_SECONDS if guard else 0)
    if seconds:
        _require_sandbox()
    is_shared = project or installation.is_projects_own(agent, path)
    make = installation.shared_command if is_shared else installation.hook_command
    changed = installation.install(
        agent, path, make(agent, alert=alert, guard=seconds, watch=watch)
    )
    said = "Installed the hooks in" if changed else "The hooks were already in"
    changed |= database_settings.choose(name, top, urls)
    off = installation.switched_off(agent, path, in_project=True)
    here = [f"They will not run in this project: {file} sets {switch}." for file, switch in off]
    stops = "ask you about" if agent.can_ask else "deny"
    advice = [
        *here,
        "Commit that file, and all who have replay on their PATH are recorded." * is_shared,
        agent.advice,
        f"The guard will {stops} a call whose rehearsal does harm." * bool(seconds),
        *database_settings.advice(name, top, urls),
        "" if here else "New conversations are recorded. After one, run: replay diff last",
    ]
    return _tell(form, name, path, changed, [f"{said} {path}.", *filter(None, advice)])


@command.command("remove")
@_agent
@_project
@_settings
@options.form()
def remove(name: str, project: bool, settings: Path | None, form: str) -> int:
    """Take the hooks out of an agent's settings. Recorded runs stay.

    \b
    Example:
      replay hooks remove codex
    """
    from replay.record.database_settings import forget_choices
    from replay.record.hooks import installation

    path = _settings_path(name, project, settings)
    changed = installation.remove(path)
    if not (project or settings):
        forget_choices(name)
    said = "Removed the hooks from" if changed else "There are no hooks of replay's in"
    return _tell(form, name, path, changed, [f"{said} {path}."])


@command.command("send", hidden=True)
@_agent
@_alert
@click.option("--guard", type=float, default=0, help="The seconds that a rehearsal may run.")
@_watch
def send(name: str, alert: bool, guard: float, watch: tuple[Path, ...]) -> None:
    """What a project's hook runs: hand one event to its conversation's recorder.

    \b
    Example:
      replay hooks send claude-code < event.json
    """
    from replay.audit.history.places import project_of
    from replay.common import home
    from replay.hooks.client import deliver
    from replay.record.hooks.installation import has_personal_hook, hook_options

    event = sys.stdin.buffer.read()
    if not has_personal_hook(AGENTS[name], project_of(Path.cwd())):
        words = hook_options(alert, guard)
        words += [word for one in watch for word in ("--watch", str(one))]
        click.echo(deliver(event, name, str(home.data_folder()), *words), nl=False)


def _require_sandbox() -> None:
    from replay.execute.sandbox import probe_namespace

    if obstacle := probe_namespace():
        raise UserError(
            "Nothing was installed: the guard needs the namespace sandbox, and Docker cannot stand "
            f"in for it. Install with --alert in place of --guard, or see to this: {obstacle}"
        )


def _settings_path(name: str, project: bool, settings: Path | None) -> Path:
    from replay.audit.history.places import project_of

    agent = AGENTS[name]
    if settings or not project:
        return settings or agent.settings_path()
    if (top := project_of(Path.cwd())) == Path.home().resolve():
        raise UserError("--project goes with a project's folder, and this is your home folder.")
    return top / agent.project_settings[0]


def _tell(form: str, name: str, path: Path, changed: bool, lines: list[str]) -> int:
    from replay.cli.terminal import emit, emit_result

    if form == "json":
        emit_result({"agent": name, "settings": str(path), "changed": changed})
    else:
        emit(map(one_line, lines))
    return 0
