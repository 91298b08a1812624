import gc
import shutil
import signal
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A background job starts with Ctrl-C ignored, which the commands under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_finish():
    """Else each full collection of garbage walks all the modules and tests."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def shared():
    """Recordings and cases that are kept beside the checkout, not in it."""
    if not SHARED.is_dir():
        pytest.skip("no shared test data beside the checkout")
    return SHARED


@pytest.fixture(autouse=True)
def replay_home(tmp_path_factory, monkeypatch, request):
    """Keeps every test away from the user's own store and runs."""
    # `mktemp` would list the thousands of earlier ones to number this one.
    homes = tmp_path_factory.getbasetemp() / "homes"
    homes.mkdir(exist_ok=True)
    home = Path(tempfile.mkdtemp(prefix="replay-home", dir=homes))
    monkeypatch.setenv("REPLAY_HOME", str(home))
    for name in ("CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI"):  # An agent may run the tests.
        monkeypatch.delenv(name, raising=False)
    if "demo" in request.fixturenames:
        shutil.copytree(request.getfixturevalue("demo").home / "keys", home / "keys")
    return home


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The bundled log, replayed once. Tests must leave it as it is."""
    from tests.support.demo import replay_demo

    return replay_demo(tmp_path_factory.mktemp("demo"))


@pytest.fixture(scope="session")
def servers():
    """Starts one database server of each kind, when it is first asked for."""
    from tests.support.servers import running

    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(running(kind)))


@pytest.fixture(params=["postgres", "mariadb", pytest.param("mysql", marks=pytest.mark.slow)])
def server(request, servers):
    return servers(request.param)
