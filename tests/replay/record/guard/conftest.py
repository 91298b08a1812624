import os
from functools import cache

import pytest

from replay.execute.sandbox import probe_namespace
from tests.support.recording_fixtures import user_home, workspace
from tests.support.talk import GuardedTalk

__all__ = ["user_home", "workspace"]

_obstacle = cache(probe_namespace)


@pytest.fixture(autouse=True)
def _needs_a_sandbox():
    if reason := _obstacle():
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"no namespace backend: {reason}")


@pytest.fixture
def start(workspace, request):
    def start(agent="claude-code", task="Make the greeting friendlier."):
        talk = GuardedTalk(workspace, agent)
        request.addfinalizer(talk.recording.close)
        talk.say(task)
        return talk

    return start
