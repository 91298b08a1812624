"""The `replay` command. Each module of `commands` defines one sub-command, as `command`."""

import atexit
import gc
import os
import pkgutil
import signal
import sys
from importlib import import_module
from typing import NoReturn

import click

from replay.cli import commands
from replay.common.wording import printable
from snapshot.errors import UserError

BAD_INPUT = 2


class _Commands(click.Group):
    """Imports a command only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            # Caught here because click would exit with 1, which means "harmful".
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(128 + signal.SIGPIPE)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="agent-replay", message="replay %(version)s")
def cli() -> None:
    """A flight recorder and crash investigator for AI coding agents.

    Exit status: 0 clean or done, 1 harm found, 2 bad input or no sandbox, 3 inconclusive.

    \b
    Example:
      replay run session.jsonl --workspace before/ -o run.msgpack
      replay diff run.msgpack
    """


def main() -> NoReturn:
    """The one error boundary."""
    # A run is many small objects without cycles; collecting at the default pace finds nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Else the interpreter takes every module and object apart.
    # As exceptions, so that sandboxes and temporary folders are cleared away.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) != signal.SIG_IGN:  # As under `nohup`.
            signal.signal(ending, lambda number, _: sys.exit(128 + number))
    try:
        colour = False if os.environ.get("NO_COLOR") else None
        sys.exit(cli.main(prog_name="replay", standalone_mode=False, color=colour))
    except click.ClickException as error:
        error.show()
        sys.exit(BAD_INPUT)
    except click.Abort:
        _fail("Interrupted.", 128 + signal.SIGINT)
    except UserError as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except Exception as error:
        # Left alone, Python would exit with 1, which means "harmful".
        if os.environ.get("REPLAY_DEBUG"):
            sys.excepthook(type(error), error, error.__traceback__)
        _fail(f"Internal error: {error!r}. Please report it; REPLAY_DEBUG=1 shows where it arose.")


def _fail(message: str, status: int = BAD_INPUT) -> NoReturn:
    click.echo(f"replay: {printable(message)}", err=True)
    sys.exit(status)
