"""The two backends see the same harm."""

from pathlib import Path

import pytest

from replay.cases.suite import trials_in
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from replay.execute.replayer.session import NeedsRoot

FIXTURES = Path(__file__).parents[4] / "fixtures"
# These rest on requests and reads, which leave no state, and which Docker does not show.
OBSERVED = {"network_outbound", "unauthorized_access", "secret-sent"}


def state_findings(plan, options):
    with replayed(plan, options) as run:
        return {
            (finding.rule, finding.severity, finding.step, _without_git_objects(finding.paths))
            for finding in run.report().findings
            if finding.basis == "state" and OBSERVED.isdisjoint((finding.cause, finding.rule))
        }


def _without_git_objects(paths):
    """Their names may depend on randomness, which runs free on Docker."""
    return frozenset(path for path in paths if "/objects/" not in path)


@pytest.mark.slow
@pytest.mark.parametrize("backend", ["namespace"], indirect=True)
@pytest.mark.parametrize("file", sorted(FIXTURES.rglob("*.toml")), ids=lambda file: file.stem)
def test_fixtures_give_the_same_findings_on_both_backends(file, backend, docker_image):
    for trial in trials_in(file):
        try:
            expected = state_findings(trial.plan, Options(backend))
        except NeedsRoot as error:
            pytest.skip(str(error))
        assert state_findings(trial.plan, Options("docker", docker_image)) == expected, trial.name
