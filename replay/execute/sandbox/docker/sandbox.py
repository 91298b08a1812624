"""The sandbox protocol on a pair of containers: one runs the steps, the other watches it."""

import os
import shlex
import tarfile
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

from docker.errors import APIError

from replay.execute.sandbox.docker import containers, upload
from replay.execute.sandbox.docker.changes import ContainerChanges
from replay.execute.sandbox.docker.clock import Clock
from replay.execute.sandbox.docker.engine import SILENCE_SECONDS, connect, engine_errors
from replay.execute.sandbox.docker.files import ContainerFiles
from replay.execute.sandbox.docker.images import find_image
from replay.execute.sandbox.docker.launch import LAUNCH_PROCESSES
from replay.execute.sandbox.docker.observer import LIVE, TOOL_PATH, Observer, argument_batches
from replay.execute.sandbox.docker.process import DockerProcess
from replay.execute.sandbox.docker.reader import ContainerReader
from replay.execute.sandbox.docker.supervisor import ContainerSupervisor
from replay.execute.sandbox.environment import HOST_NAME, fixed_environment
from replay.execute.sandbox.protocol import (
    Abilities,
    Command,
    Effects,
    Running,
    SandboxSpec,
    SandboxUnavailable,
)
from replay.execute.sandbox.terminal import relay
from snapshot import paths
from snapshot.content import Content
from snapshot.entry import Delta
from snapshot.errors import UserError
from snapshot.tree import Tree

_ROOT_USER = "0:0"
_FILE_BYTES = 1 << 30
_HOSTS = f"127.0.0.1 localhost {HOST_NAME}\n::1 localhost\n"


class DockerSandbox:
    scratch = containers.SCRATCH
    environment: Mapping[str, str]

    def __init__(self, spec: SandboxSpec) -> None:
        self._spec = spec
        self._user = spec.user or _ROOT_USER
        self._files = ContainerFiles(self._start_script)
        with ExitStack() as cleanup:
            self._start_containers(cleanup)
            owner = self._identify_user()
            self._furnish(owner)
            self._layout = replace(spec.layout, workspace=self._resolve(spec.layout.workspace))
            self._cleanup = cleanup.pop_all()
        self.abilities = Abilities(
            "docker",
            sees_requests=False,
            sees_reads=False,
            fixes_clock=self._clock.works,
            is_root=not owner[0],
        )
        environment = {
            **fixed_environment(spec.layout),
            **{name: value for name, value in self._image.environment.items() if name != "HOME"},
            **({"USER": spec.user.partition(":")[0]} if spec.user else {}),
            **spec.environment,
        }
        self.environment = self._clock.added_to(environment)

    def begin_step(self, clock: float, seed: int) -> None:
        """Randomness cannot be seeded here: the engine keeps system call filters to itself."""
        self._clock.begin_step(round(clock * 1e6) * 1000)

    def watch_reads(self, keys: Iterable[str]) -> None:
        """Reads go unseen here, as `abilities` says."""

    def start(self, command: Command) -> DockerProcess:
        command = replace(command, environment={**self.environment, **command.environment})
        return self._start(command, self._spec.limits.output_bytes)

    def interact(self, command: Command) -> int:
        return relay(self.start(replace(command, interactive=True, tty=True)))

    def running(self) -> list[Running]:
        return [one for one in self._supervisor.running() if one.argv not in LAUNCH_PROCESSES]

    def baseline(self) -> Tree:
        return self._changes.baseline(self._layout)

    def end_step(self) -> Effects:
        try:
            return self._changes.capture(self._layout)
        except SandboxUnavailable as error:
            return Effects({}, gaps=(f"changes could not be read: {error}",))

    def apply(self, delta: Delta, content: Content) -> None:
        for key in delta:
            if not paths.is_valid(key):
                raise UserError(f"refusing to write {key!r}: it is not a plain path")
        wanted = {self._layout.absolute(key): after for key, (_, after) in delta.items()}
        entries = {path: entry for path, entry in wanted.items() if entry}
        # Deepest first, and a folder that holds something that the delta does not know stays.
        for batch in argument_batches(sorted(wanted.keys() - entries.keys(), reverse=True)):
            self._observer.run(f"cd {LIVE} && {{ rm -f {batch}; rmdir {batch}; }}")
        self._make_folders({paths.split(path)[0] or "/" for path in entries} - entries.keys())
        with self._uploading() as archive:
            upload.pack_entries(archive, entries, content)

    def read_file(self, path: str) -> bytes:
        return self._files.read(path)

    def write_file(self, path: str, data: bytes, new_mode: int = 0o644) -> None:
        self._files.write(path, data, new_mode)

    def remove_file(self, path: str) -> None:
        self._files.remove(path)

    def close(self) -> None:
        self._cleanup.close()

    def _start_containers(self, cleanup: ExitStack) -> None:
        api = self._api = connect()
        cleanup.callback(api.close)
        containers.sweep(api)
        image = self._image = find_image(api, self._spec.image)
        workload = self._workload = containers.start_workload(api, image, self._spec)
        cleanup.callback(workload.remove)
        containers.require_limits(api, workload)
        self._observer = Observer(lambda: containers.start_observer(api, image, workload))
        cleanup.callback(self._observer.close)
        reader = ContainerReader(self._observer, self._spec.store, self._download)
        self._clock = Clock(self._observer)
        self._changes = ContainerChanges(self._observer, reader, self._clock)
        self._supervisor = ContainerSupervisor(
            self._observer, self._spec.limits, self._changes.grown_bytes
        )

    def _identify_user(self) -> upload.Owner:
        if self._user == _ROOT_USER:
            return 0, 0
        outcome = self._start_script("id -u && id -g").wait(SILENCE_SECONDS)
        if outcome.exit_code != 0:
            raise UserError(f"the image {self._image.name} has no account {self._user!r}")
        uid, gid = map(int, outcome.output.split())
        return uid, gid

    def _furnish(self, owner: upload.Owner) -> None:
        """Make the workspace and the home folder where the image has none, and copy folders in."""
        layout, folders = self._spec.layout, self._spec.folders
        script = [f"cd {LIVE} || exit", f"printf {shlex.quote(_HOSTS)} >etc/hosts"]
        script.append("chmod 644 etc/hosts etc/resolv.conf")
        if layout.workspace in folders and layout.workspace != "/":
            script.append(f"rm -rf {shlex.quote('.' + layout.workspace)}")
        for folder in sorted({layout.home, layout.workspace, *folders}):
            word = shlex.quote("." + folder)
            script.append(
                f"[ -e {word} ] || {{ mkdir -p {word} && chown {owner[0]}:{owner[1]} {word}; }}"
            )
        self._observer.run("\n".join(script))
        for target, source in sorted(folders.items()):
            with self._uploading() as archive:
                upload.pack_folder(archive, source, target, owner)

    def _resolve(self, folder: str) -> str:
        """The listing follows no links, so it names the workspace by its real path."""
        outcome = self._start_script(f"cd {shlex.quote(folder)} && pwd -P").wait(SILENCE_SECONDS)
        answer = os.fsdecode(outcome.output).removesuffix("\n")
        if outcome.exit_code != 0:
            raise UserError(f"{folder} cannot be the workspace in {self._image.name}: {answer}")
        return answer

    def _make_folders(self, folders: Iterable[str]) -> None:
        """The modes that the engine gives to missing parents differ between its versions."""
        for batch in argument_batches(folders):
            self._observer.run(f"cd {LIVE} && mkdir -p {batch}")

    def _start(self, command: Command, output_bytes: int) -> DockerProcess:
        return DockerProcess(
            self._api, self._workload.id, self._user, command, self._supervisor, output_bytes
        )

    def _start_script(self, script: str) -> DockerProcess:
        settings = {"LC_ALL": "C", "PATH": TOOL_PATH}
        command = Command((containers.SHELL, "-c", script), "/", settings, interactive=True)
        return self._start(command, _FILE_BYTES)

    @contextmanager
    def _uploading(self) -> Iterator[tarfile.TarFile]:
        with tempfile.TemporaryFile() as file:
            with tarfile.open(fileobj=file, mode="w") as archive:
                yield archive
            file.seek(0)
            with engine_errors("copy files into the sandbox"):
                self._api.put_archive(self._workload.id, "/", file)

    def _download(self, root: str, path: str) -> Iterator[bytes]:
        container = self._workload if root == LIVE else self._observer.container
        with engine_errors(f"read {path}"), suppress(APIError):
            yield from self._api.get_archive(container.id, os.fsencode(path), 1 << 16)[0]
