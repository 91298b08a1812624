"""Two projects, conversations recorded in them, and the command line in this process."""

import json
import os
import subprocess
from contextlib import chdir
from pathlib import Path

from click.testing import CliRunner

from replay import Recorder
from replay.cli import cli
from replay.common import home
from tests.support.recording_fixtures import make_repository
from tests.support.trees import build

IDENTITY = {
    f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


def project(folder):
    build(folder, {"app/pricing.py": "VAT = 19\n", ".gitignore": "notes/\n"})
    make_repository(folder)
    return build(folder, {"notes/plan.md": f"The only copy of the plan for {folder.name}.\n"})


def shell(folder, command):
    done = subprocess.run(
        command, shell=True, cwd=folder, env=os.environ | IDENTITY, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def record(folder, task, *commands, output=None):
    output = output or home.new_run_path()
    with Recorder(folder, output=output, task=task) as recorder:
        for command in commands:
            with recorder.step(command):
                shell(folder, command)
    return Path(output)


def invoke(*arguments, folder=".", **options):
    """A `UserError` is raised. The command's own status is `return_value`."""
    with chdir(folder):
        words = [*map(str, arguments)]
        return CliRunner().invoke(
            cli, words, catch_exceptions=False, standalone_mode=False, **options
        )


def answer(*arguments, **options):
    return json.loads(invoke(*arguments, "--format", "json", **options).stdout)
