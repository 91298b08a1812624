from contextlib import ExitStack

import pytest

from tests.support.recording_fixtures import gate, user_home, workspace
from tests.support.talk import Talk

__all__ = ["gate", "user_home", "workspace"]


@pytest.fixture
def start(workspace):
    with ExitStack() as stack:

        def start(*arguments, folder=workspace, **options):
            talk = Talk(folder, *arguments, **options)
            stack.callback(talk.recording.close)
            return talk

        yield start
