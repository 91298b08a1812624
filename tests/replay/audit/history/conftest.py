import pytest

from tests.support.recording_fixtures import user_home
from tests.support.week import project

__all__ = ["user_home"]


@pytest.fixture
def shop(tmp_path, monkeypatch):
    folder = project(tmp_path / "shop")
    monkeypatch.chdir(folder)
    return folder
