"""Short ways to drive a sandbox in tests."""

from replay.execute.sandbox.protocol import Command
from snapshot.paths import Layout

LAYOUT = Layout("/home/dev/project", "/home/dev")


def start(sandbox, script, shell="bash", **options):
    return sandbox.start(Command((shell, "-c", script), LAYOUT.workspace, **options))


def run(sandbox, script, **options):
    return start(sandbox, script, **options).wait(60)


def output(sandbox, script, **options):
    """What a script that must succeed prints."""
    outcome = run(sandbox, script, **options)
    assert outcome.exit_code == 0, outcome
    return outcome.output.decode(errors="surrogateescape")


def step(sandbox, script, **options):
    """What a script that must succeed changes."""
    sandbox.begin_step(1_700_000_000, 1)
    output(sandbox, script, **options)
    effects = sandbox.end_step()
    assert effects.gaps == ()
    return effects.delta
