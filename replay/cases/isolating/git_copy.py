"""A recorded repository, as commands that make one like it without its secrets."""

import hashlib
import io
import re
import tarfile
import zlib
from collections.abc import Collection, Iterator

from replay.cases.isolating.scripts import ScriptWriter, base64_document, quote, writing
from snapshot import paths
from snapshot.git import Repository
from snapshot.git.objects import SUBMODULE_MODE

_LINK = re.compile(rb"^(tree|parent|object) ([0-9a-f]{40,64})$", re.M)
MOST_OBJECTS = 2000


class TooMuchHistory(Exception):
    pass


def one_commit(
    repository: Repository, keys: Collection[str], scripts: ScriptWriter
) -> Iterator[str]:
    """A new repository with one commit of those of `keys` that were tracked, as HEAD had them."""
    assert repository.worktree is not None
    git = f"git -C {scripts.name(repository.worktree)}"
    branch = (repository.branch or "main").removeprefix("refs/heads/")
    yield f"{git} init -q -b {quote(branch)}"
    tracked = [key for key in sorted(keys) if repository.is_tracked(key)]
    if tracked:
        names = " ".join(scripts.name(repository.path(key) or key) for key in tracked)
        yield f"{git} add -f -- {names}"
    for key in tracked:
        committed = repository.head_blob(key)
        if committed is not None and committed != repository.state.read(key):
            yield writing("/tmp/committed", scripts.without_secrets(committed) or b"")
            blob = f'"$({git} hash-object -w /tmp/committed)"'
            path = scripts.name(repository.path(key) or key)
            yield f"{git} update-index --cacheinfo 100644 {blob} {path}"
            yield "rm /tmp/committed"
    yield f"{git} commit -q --allow-empty -m Start"
    for name, url in repository.remotes.items():
        yield f"{git} remote add -- {quote(name)} {quote(scripts.masker.substitute(url))}"


def whole_history(repository: Repository, scripts: ScriptWriter) -> Iterator[str]:
    """Every ref and stash. An id changes only where a secret lies in what it names."""
    rewriter = _Rewriter(repository, scripts)
    files = {name: f"{rewriter.copy(id)}\n".encode() for name, id in repository.refs.items()}
    head = (
        f"ref: {repository.branch}" if repository.branch else rewriter.copy(repository.head or "")
    )
    files["HEAD"] = f"{head}\n".encode()
    files["logs/refs/stash"] = "".join(
        f"{'0' * len(stash.new)} {rewriter.copy(stash.new)} dev <dev> 0 +0000\t{stash.message}\n"
        for stash in reversed(repository.stashes)
    ).encode(errors="surrogateescape")
    for folder in ("hooks", "info"):
        for name in repository.state.listing(paths.join(repository.common_dir, folder)):
            if not name.endswith(".sample"):
                files[f"{folder}/{name}"] = _read(repository, f"{folder}/{name}", scripts)
    files["config"] = _read(repository, "config", scripts)
    folder = scripts.name(repository.git_dir)
    yield f"mkdir -p {folder}/objects {folder}/refs"
    archive = base64_document(_archive(files | rewriter.files))
    yield f"(base64 -d | tar xz -C {folder}) {archive}"
    if repository.worktree is not None and repository.head:
        yield f"git -C {scripts.name(repository.worktree)} reset -q"


def _read(repository: Repository, name: str, scripts: ScriptWriter) -> bytes:
    data = repository.state.read(paths.join(repository.common_dir, name))
    return scripts.masker.substitute_bytes(data or b"")


class _Rewriter:
    def __init__(self, repository: Repository, scripts: ScriptWriter) -> None:
        self._repository = repository
        self._scripts = scripts
        self._ids: dict[str, str] = {}
        self.files: dict[str, bytes] = {}
        # Oldest first, so that copying a commit does not recurse through its whole ancestry.
        for commit in reversed(repository.objects.commits(repository.tips.values())):
            self.copy(commit.id)

    def copy(self, id: str) -> str:
        """The object's new id."""
        found = None if id in self._ids else self._repository.objects.read(id)
        if found is None:
            return self._ids.get(id, id)
        if len(self._ids) > MOST_OBJECTS:
            raise TooMuchHistory
        kind, body = found
        if kind == "tree":
            body = self._tree(id)
        elif kind == "blob":
            body = self._scripts.without_secrets(body) or b""
        else:
            head, gap, message = body.partition(b"\n\n")
            head = _LINK.sub(lambda m: b"%s %s" % (m[1], self.copy(m[2].decode()).encode()), head)
            body = head + gap + self._scripts.masker.substitute_bytes(message)
        whole = b"%s %d\0%s" % (kind.encode(), len(body), body)
        new = self._ids[id] = hashlib.new(self._repository.algorithm, whole).hexdigest()
        self.files[f"objects/{new[:2]}/{new[2:]}"] = zlib.compress(whole, 0)
        return new

    def _tree(self, id: str) -> bytes:
        return b"".join(
            b"%o %s\0" % (mode, name.encode(errors="surrogateescape"))
            + bytes.fromhex(child if mode == SUBMODULE_MODE else self.copy(child))
            for name, (mode, child) in self._repository.objects.tree(id).items()
        )


def _archive(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, data in sorted(files.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o755 if name.startswith("hooks/") else 0o644
            archive.addfile(member, io.BytesIO(data))
    return zlib.compress(buffer.getvalue(), 9, wbits=31)
