import functools
import os
from contextlib import ExitStack

import pytest

from replay.execute.sandbox import docker, open_sandbox, probe_backends
from replay.execute.sandbox.protocol import SandboxSpec
from snapshot.store import Store
from tests.support.docker_image import case_image
from tests.support.sandbox import LAYOUT


@functools.cache
def obstacle(backend):
    return docker.probe() if backend == "docker" else probe_backends()[backend]


def require(backend):
    if reason := obstacle(backend):
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"no {backend} backend: {reason}")


@pytest.fixture(scope="session")
def docker_image():
    require("docker")
    return case_image()


@pytest.fixture(scope="module", params=["namespace", "docker"])
def backend(request):
    require(request.param)
    return request.param


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("store")) as opened:
        yield opened


def opener(backend, store, stack):
    def make(**fields):
        defaults = {"layout": LAYOUT, "image": case_image() if backend == "docker" else None}
        spec = SandboxSpec(store=store, **{**defaults, **fields})
        return stack.enter_context(open_sandbox(spec, backend))

    return make


@pytest.fixture
def make_sandbox(backend, store):
    """Opens a sandbox on each backend in turn. Takes the fields of SandboxSpec."""
    with ExitStack() as stack:
        yield opener(backend, store, stack)


@pytest.fixture
def make_docker_sandbox(docker_image, store):
    with ExitStack() as stack:
        yield opener("docker", store, stack)


@pytest.fixture(scope="module")
def module_sandbox(backend, store, tmp_path_factory):
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPLAY_HOME", str(tmp_path_factory.mktemp("replay-home")))
        sandbox = opener(backend, store, stack)()
        sandbox.baseline()
        yield sandbox


@pytest.fixture
def sandbox(module_sandbox):
    """One that a module's tests share, since Docker takes a while to start. Use fresh names."""
    module_sandbox.end_step()
    return module_sandbox
