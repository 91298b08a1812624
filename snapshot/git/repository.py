"""One git repository at one recorded moment."""

import io
import posixpath
import re
from collections.abc import Mapping
from functools import cached_property

from snapshot import paths
from snapshot.entry import Entry
from snapshot.git.commits import Commit
from snapshot.git.files import GitFiles, text
from snapshot.git.ignore import IgnoreRules
from snapshot.git.index import is_fresh, read_index
from snapshot.git.objects import Objects, blob_id, is_id
from snapshot.git.reftable import ReflogEntry, RefTable, read_stack
from snapshot.history import State
from snapshot.paths import Layout

_UNKNOWN_LAYOUT = Layout("/\0/workspace", "/\0/home")
"""Without a layout, no absolute path is taken to lie in the workspace."""
STASH = "refs/stash"
_MOST_HOPS = 5
"""How far git follows symbolic refs, and alternates of alternates."""


class Repository:
    """Never raises on a damaged or absent repository: its answers are then empty, and
    `unreadable` names the files that stood in the way.

    Methods that take a `key` take one of the state. A `path` starts at the top of the work tree.
    """

    def __init__(self, state: State, key: str = paths.ROOT, layout: Layout | None = None) -> None:
        """`key` is a work tree or a git folder. `layout` resolves the absolute paths by which
        git links work trees, remotes and the user's ignore file."""
        self.state = state
        self.layout = layout or _UNKNOWN_LAYOUT
        self._files = GitFiles(state)
        if key == paths.ROOT and layout and not any(map(state.get, (".git", "HEAD"))):
            # The workspace may be a folder in a work tree that was recorded around it.
            tops = paths.ancestors(layout.workspace)
            key = next((top for top in tops if state.get(paths.join(top, ".git"))), key)
        self.worktree: str | None = key
        """None for a bare repository."""
        self.git_dir = paths.join(key, ".git")
        if link := self._files.line(self.git_dir):
            self.git_dir = self.layout.key(link.removeprefix("gitdir:").strip(), key)
        elif (entry := state.get(self.git_dir)) and entry.type == "symlink":
            self.git_dir = self.layout.key(entry.target, key)
        elif entry is None and (paths.split(key)[1] == ".git" or state.get(f"{key}/HEAD")):
            folder, name = paths.split(key)
            self.git_dir, self.worktree = key, folder if name == ".git" else None
        common = self._files.line(paths.join(self.git_dir, "commondir"))
        self.common_dir = self.layout.key(common, self.git_dir) if common else self.git_dir
        """Holds the refs and objects, which linked work trees share."""
        self._key = self.worktree or self.git_dir
        self._stacks: dict[str, RefTable] = {}
        # A submodule's git folder lies apart from its work tree, and is not bare for that.
        if self.worktree is None and not common and (named := self.config.get("core.worktree")):
            self.worktree = self.layout.key(named, self.git_dir)

    def at(self, state: State) -> "Repository":
        return Repository(state, self._key, self.layout)

    @property
    def exists(self) -> bool:
        return self.state.get(paths.join(self.git_dir, "HEAD")) is not None

    @property
    def unreadable(self) -> set[str]:
        """Keys of the files that an answer so far needed and could not read."""
        return self._files.unreadable

    @cached_property
    def config(self) -> Mapping[str, str]:
        """The last value of each key, such as "remote.origin.url". Includes are not followed."""
        return self._files.parse(self._common("config"), _parse_config) or {}

    @cached_property
    def algorithm(self) -> str:
        return "sha256" if self.config.get("extensions.objectformat") == "sha256" else "sha1"

    @cached_property
    def objects(self) -> Objects:
        folders = {self._common("objects"): 0}
        pending = list(folders)
        for folder in pending:
            lines = text(self._files.read(f"{folder}/info/alternates") or b"").split("\n")
            for line in lines if folders[folder] <= _MOST_HOPS else ():
                key = self.layout.key(line, folder)
                if not line.startswith("#") and key not in folders:
                    folders[key] = folders[folder] + 1
                    pending.append(key)
        return Objects(self._files, pending, self.algorithm)

    @cached_property
    def has_reftable(self) -> bool:
        """If so, git passes over any ref or reflog that is written as a file."""
        return self.state.get(self._common("reftable")) is not None

    @cached_property
    def refs(self) -> Mapping[str, str]:
        """The id of each ref, by full name. Symbolic refs are left out."""
        if self.has_reftable:
            stored = self._stack(self.common_dir).refs
            return {name: id for name, id in stored.items() if "/" in name and is_id(id)}
        refs = dict(self._files.parse(self._common("packed-refs"), _parse_packed_refs) or {})
        folder = self._common("refs")
        for key, entry in self.state.walk(folder):
            if entry.type == "file" and not key.endswith(".lock"):
                name = "refs" + key.removeprefix(folder)
                refs.pop(name, None)
                if is_id(id := self._files.line(key)):
                    refs[name] = id
        return refs

    def refs_below(self, prefix: str) -> dict[str, str]:
        """Such as "refs/heads/", "refs/tags/" or "refs/remotes/"."""
        return {name: id for name, id in self.refs.items() if name.startswith(prefix)}

    def symbolic_ref(self, name: str) -> str | None:
        """The ref that "HEAD" or, say, "refs/remotes/origin/HEAD" points to."""
        line = self._value(self._home_of(name), name)
        return line.removeprefix("ref:").strip() if line.startswith("ref:") else None

    @property
    def branch(self) -> str | None:
        """The full name of the branch that is checked out."""
        name = self.symbolic_ref("HEAD")
        for _ in range(_MOST_HOPS):  # As where "master" is kept as another name for "main".
            name = (name and self.symbolic_ref(name)) or name
        return name

    @cached_property
    def head(self) -> str | None:
        if branch := self.branch:
            return self.refs.get(branch)
        line = self._value(self.git_dir, "HEAD")
        return line if is_id(line) else None

    def reflog(self, name: str) -> list[ReflogEntry]:
        """Oldest first."""
        if self.has_reftable:
            return self._stack(self._home_of(name)).reflog(name)
        key = self._inside(self._home_of(name), f"logs/{name}")
        return self._files.parse(key, _parse_reflog) or []

    @cached_property
    def stashes(self) -> list[ReflogEntry]:
        """Newest first, as git numbers them. `new` is the stash's commit."""
        if STASH not in self.refs:
            return []
        return self.reflog(STASH)[::-1] or [ReflogEntry("", self.refs[STASH], "")]

    @cached_property
    def tips(self) -> Mapping[str, str]:
        """Everything that keeps commits alive, reflogs aside: refs, stashes and detached heads."""
        tips = {name: id for name, id in self.refs.items() if name != STASH}
        tips.update((f"stash@{{{n}}}", stash.new) for n, stash in enumerate(self.stashes))
        linked = self.state.listing(self._common("worktrees"))
        heads = {f"worktrees/{name}/HEAD": self._common(f"worktrees/{name}") for name in linked}
        for name, folder in {"HEAD": self.common_dir, **heads}.items():
            if is_id(id := self._value(folder, "HEAD")):
                tips[name] = id
        return tips

    def commits_since(self, earlier: "Repository", prefix: str = "") -> list[Commit]:
        """The commits that tips starting with `prefix` reach now, and did not in `earlier`."""
        now, then = (
            [id for name, id in repository.tips.items() if name.startswith(prefix)]
            for repository in (self, earlier)
        )
        commits = self.objects.commits(now, then)
        # An old tip that has been pruned since can hide its history only in the earlier state.
        if pruned := [id for id in then if commits and not self.objects.has(id)]:
            known = {commit.id for commit in earlier.objects.commits(pruned)}
            return [commit for commit in commits if commit.id not in known]
        return commits

    @cached_property
    def remotes(self) -> Mapping[str, str]:
        """The URL that each remote is pushed to."""
        return {
            key.removeprefix("remote.").removesuffix(suffix): url
            for suffix in (".url", ".pushurl")
            for key, url in self.config.items()
            if key.startswith("remote.") and key.endswith(suffix)
        }

    def remotes_at(self, name_or_url: str) -> list[str]:
        """The names of the remotes that a push to this goes to, by whichever protocol."""
        place = _place(name_or_url)
        return [name_or_url, *(name for name, url in self.remotes.items() if _place(url) == place)]

    def local_remote(self, name_or_url: str) -> "Repository | None":
        """The remote, where it is itself part of the recorded state."""
        url = self.remotes.get(name_or_url, name_or_url).removeprefix("file://")
        if ":" in url.partition("/")[0]:
            return None
        key = self.layout.key(url, self.worktree or self.git_dir)
        candidates = (Repository(self.state, place, self.layout) for place in (key, f"{key}.git"))
        return next((remote for remote in candidates if remote.exists), None)

    @cached_property
    def index(self) -> Mapping[str, str]:
        """The staged blob of each tracked path; in a conflict, the last side."""
        return read_index(self._files, self.git_dir, self.objects, self._id_bytes)

    def staged_as(self, key: str, entry: Entry) -> str | None:
        """The staged blob, if the index's cached time and size show this file unmodified."""
        path = self.path(key)
        if path and is_fresh(self._files, self.git_dir, self._id_bytes, path, entry):
            return self.index.get(path)
        return None

    @property
    def _id_bytes(self) -> int:
        return 32 if self.algorithm == "sha256" else 20

    def path(self, key: str) -> str | None:
        """None for a key that is not below the work tree."""
        if self.worktree is None or key == self.worktree:
            return None
        if self.worktree == paths.ROOT:
            return None if paths.is_outside(key) else key
        top = posixpath.join(self.layout.absolute(self.worktree), "")
        absolute = self.layout.absolute(key)
        return absolute.removeprefix(top) if absolute.startswith(top) else None

    def key(self, path: str) -> str:
        return self.layout.key(f"./{path}", self.worktree or self.git_dir)

    def is_tracked(self, key: str) -> bool:
        return self.path(key) in self.index

    def is_ignored(self, key: str) -> bool:
        """Whether `git add -A` would pass it over. A tracked file is never ignored."""
        path = self.path(key)
        if path is None or path in self.index:
            return False
        entry = self.state.get(key)
        return self._ignore_rules.matches(path, entry is not None and entry.type == "dir")

    def head_blob_id(self, key: str) -> str | None:
        path = self.path(key)
        return self.objects.lookup(self.head, path) if path and self.head else None

    def head_blob(self, key: str) -> bytes | None:
        """The committed content of a file."""
        id = self.head_blob_id(key)
        return self.objects.blob(id) if id else None

    def blob_id(self, data: bytes) -> str:
        return blob_id(data, self.algorithm)

    @cached_property
    def _ignore_rules(self) -> IgnoreRules:
        named = "~/.config/git/ignore"
        for path in ("~/.config/git/config", "~/.gitconfig"):
            user = self._files.parse(self.layout.key(path), _parse_config) or {}
            named = user.get("core.excludesfile", named)
        named = self.config.get("core.excludesfile", named)
        sources = [self._common("info/exclude"), self.layout.key(named, self.worktree)]
        return IgnoreRules(self._files, self.key, sources)

    def _common(self, name: str) -> str:
        return self._inside(self.common_dir, name)

    def _inside(self, folder: str, name: str) -> str:
        """`repo` and `git-new-workdir` share a git folder's parts through links."""
        first, slash, rest = name.partition("/")
        key = paths.join(folder, first)
        if (entry := self.state.get(key)) and entry.type == "symlink":
            key = self.layout.key(entry.target, folder)
            if paths.is_outside(key) and self.state.get(key) is None:
                self.unreadable.add(key)
        return key + slash + rest

    def _home_of(self, ref: str) -> str:
        """Each work tree has its own HEAD, and shares what is below refs/."""
        return self.common_dir if ref.startswith("refs/") else self.git_dir

    def _value(self, folder: str, ref: str) -> str:
        """An id, or "ref:" and a name. Empty for a ref that is packed or absent."""
        if self.has_reftable:
            return self._stack(folder).refs.get(ref, "")
        entry = self.state.get(paths.join(folder, ref))
        if entry and entry.type == "symlink" and entry.target.startswith("refs/"):
            return f"ref: {entry.target}"  # As written under core.preferSymlinkRefs.
        return self._files.line(self._inside(folder, ref))

    def _stack(self, folder: str) -> RefTable:
        if folder not in self._stacks:
            self._stacks[folder] = read_stack(self._files, paths.join(folder, "reftable"))
        return self._stacks[folder]


def _parse_config(data: bytes) -> dict[str, str]:
    from dulwich.config import ConfigFile

    config = ConfigFile.from_file(io.BytesIO(data), expand_includes=False)
    return {
        text(b".".join([section[0].lower(), *section[1:], name.lower()])): text(value)
        for section in config.sections()
        for name, value in config.items(section)
    }


def _parse_packed_refs(data: bytes) -> dict[str, str]:
    rows = (line.partition(" ") for line in text(data).split("\n"))
    return {name: id for id, _, name in rows if is_id(id)}


def _parse_reflog(data: bytes) -> list[ReflogEntry]:
    entries = []
    for line in text(data).split("\n"):
        head, _, message = line.partition("\t")
        ids = head.split(" ")[:2]
        if len(ids) == 2 and all(map(is_id, ids)):
            entries.append(ReflogEntry(ids[0], ids[1], message))
    return entries


def _place(url: str) -> str:
    """The same for `git@host:team/app.git` and `https://host/team/app`."""
    address = re.sub(r"^(?:[\w+]+://)?(?:[^/]*@)?([^/:]+):?/?", r"\1/", url)
    return address.rstrip("/").removesuffix(".git")
