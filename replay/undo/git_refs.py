"""Works out the wanted refs, stashes and index of a repository that has moved on.

They are written as plain files, and no object is removed. No git program runs.
"""

import hashlib
import io
import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress

from replay.undo.git import Passage, RepositoryChange
from replay.undo.plan import CHANGED_SINCE, Obstacle, UndoItem
from replay.undo.sources import NOT_KEPT, RecoverySources
from snapshot import paths
from snapshot.content import file_entry
from snapshot.entry import Entry, Transition
from snapshot.git import ReflogEntry, Repository
from snapshot.git.repository import STASH
from snapshot.history import History

_OBJECT_FILE = re.compile(
    r"objects/(?:[0-9a-f]{2}/[0-9a-f]{38,62}|pack/\w+-[0-9a-f]+\.(?:pack|idx))"
)
_OWN_REFS = ("refs/heads/", "refs/tags/", "refs/notes/", "refs/replace/")
_MOST_COMMITS = 200


class RefPlanner:
    def __init__(self, change: RepositoryChange, disk: History, sources: RecoverySources) -> None:
        self._folder, self._passages, self._sources = change.folder, change.passages, sources
        self._now = Repository(disk.at(0), change.folder, sources.evidence.layout)
        self._refs = _refs_and_head(self._now)
        """As they are to be."""
        self._stuck: dict[str, str] = {}

    def items(self) -> Iterator[UndoItem]:
        now, first, last = self._now, self._passages[-1].before, self._passages[0].after
        if not now.exists and not last.exists:  # The steps destroyed it, so nothing is in the way.
            lost = first.state.walk(self._folder)
            yield from (self._file(key, entry) for key, entry in lost if not now.state.get(key))
        elif now.exists != first.exists:
            yield Obstacle(CHANGED_SINCE).item(self._folder)
        elif now.exists:
            yield from self._history_items()

    def _history_items(self) -> Iterator[UndoItem]:
        now, there = self._now, _refs_and_head(self._now)
        for passage in self._passages:
            if passage.rewinds:
                self._rewind(passage)
        # What cannot go back all the way stays where it is, and HEAD keeps its branch.
        staying = {*self._stuck, now.branch} if "HEAD" in self._stuck else self._stuck.keys()
        self._refs.update({name: tip for name, tip in there.items() if name in staying})
        for passage in self._passages:
            self._recover(passage)
        moves = {n: self._refs.get(n) for n in there | self._refs if self._moved(n, there)}
        stashes = self._lost_stashes()
        tips = [*(tip for name, tip in moves.items() if name != "HEAD"), *(s.new for s in stashes)]
        if not all(map(now.objects.has, filter(None, tips))):
            yield from self._pruned_objects()
        yield from (Obstacle(why).item(self._key(name)) for name, why in self._stuck.items())
        if now.has_reftable:
            yield from self._left_to_git(moves, stashes)
        else:
            yield from self._ref_files(moves)
            yield from self._stacked(stashes) if stashes else ()
        yield from self._index()

    def _moved(self, name: str, there: Mapping[str, str]) -> bool:
        return paths.is_valid(name) and self._refs.get(name) != there.get(name)

    def _rewind(self, passage: Passage) -> None:
        before, after = _refs_and_head(passage.before), _refs_and_head(passage.after)
        first = _refs_and_head(self._passages[-1].before)
        # HEAD sorts first, so the branch that stays checked out is known when its turn comes.
        for name in sorted(before | after):
            old, new, found = before.get(name), after.get(name), self._refs.get(name)
            if old == new or found in (old, first.get(name)) or name in self._stuck:
                continue
            is_in_use = not old and before.get("HEAD") != self._refs.get("HEAD") == f"ref: {name}"
            if name == "HEAD" and (found != new or self._now.head != self._passages[0].after.head):
                self._stuck[name] = "what is checked out has changed since"
            elif found == new and not is_in_use:
                self._refs = {n: tip for n, tip in (self._refs | {name: old}).items() if tip}
            elif is_in_use or self._builds_on(found, passage, new, old):
                self._stuck[name] = "later work builds on what the steps committed, so it stays"

    def _builds_on(
        self, tip: str | None, passage: Passage, new: str | None, old: str | None
    ) -> bool:
        objects = passage.after.objects
        made = objects.commits(filter(None, [new]), filter(None, [old]), _MOST_COMMITS)
        # The steps may have pruned the old tip, which then hides nothing from that walk.
        return any(
            _holds(self._now, tip, commit.id) and not _holds(passage.before, old, commit.id)
            for commit in made
        )

    def _recover(self, passage: Passage) -> None:
        first = self._passages[-1].before
        for name, commit in passage.before.refs.items():
            later, today = passage.after.refs.get(name), self._refs.get(name)
            if passage.rewinds and today == first.refs.get(name) and name not in self._stuck:
                continue
            if not name.startswith(_OWN_REFS) or _holds(passage.after, later, commit):
                continue
            if today is None:
                self._refs[name] = commit
            elif not _holds(self._now, today, commit):
                # Moving the branch back would strand what it has gained.
                recovered = f"refs/heads/recovered/{name.split('/', 2)[2]}"
                if self._refs.get(recovered, commit) != commit:
                    recovered += f"-{commit[:8]}"
                self._refs.setdefault(recovered, commit)

    def _lost_stashes(self) -> list[ReflogEntry]:
        """Oldest first."""
        lost = {}
        for before, after, _ in reversed(self._passages):
            alive = {stash.new for stash in (*after.stashes, *self._now.stashes)}
            lost.update({one.new: one for one in reversed(before.stashes) if one.new not in alive})
        return list(lost.values())

    def _pruned_objects(self) -> Iterator[UndoItem]:
        for before, *_ in self._passages:
            for key, entry in before.state.walk(self._key("objects")):
                is_object = _OBJECT_FILE.fullmatch(key.removeprefix(self._key("")))
                if is_object and entry.type == "file" and self._now.state.get(key) is None:
                    yield self._file(key, entry)

    def _ref_files(self, moves: dict[str, str | None]) -> Iterator[UndoItem]:
        state = self._now.state
        for name, tip in moves.items():
            key = self._key(name)
            if tip:
                shown = tip.removeprefix("ref: ") if " " in tip else tip[:12]
                yield self._text(name, f"{tip}\n".encode(), f"{name} at {shown}")
            elif state.get(key):
                yield UndoItem(key, "remove", state.get(key), note=f"{name}, which the steps made")
        packed = kept = state.read(self._key("packed-refs")) or b""
        for name in (name for name, tip in moves.items() if not tip):
            line = rb"(?m)^\w+ %s\n(?:\^\w+\n)?" % re.escape(name.encode(errors="surrogateescape"))
            kept = re.sub(line, b"", kept)
        if kept != packed:
            yield self._text("packed-refs", kept, "without the refs that the steps made")

    def _left_to_git(
        self, moves: dict[str, str | None], stashes: list[ReflogEntry]
    ) -> Iterator[UndoItem]:
        commands = {name: shlex.join(_update(name, tip)) for name, tip in moves.items()}
        if stashes:
            storing = (shlex.join(["git", "stash", "store", stash.new]) for stash in stashes)
            commands[STASH] = "; ".join(storing)
        for name, command in commands.items():
            yield Obstacle(f"only git can write a reftable: run `{command}`").item(self._key(name))

    def _stacked(self, stashes: list[ReflogEntry]) -> Iterator[UndoItem]:
        """On top, as `git stash store` would put them. The stack is the reflog of its ref."""
        now = self._now
        log = (now.state.read(self._key(f"logs/{STASH}")) or b"") if now.stashes else b""
        top = now.refs.get(STASH, "0" * len(stashes[0].new))
        for stash in stashes:
            found = (passage.before.objects.commit(stash.new) for passage in self._passages)
            commit = next(filter(None, found), None)
            who = f"{commit.committer} {commit.time}" if commit else "replay <replay> 0"
            line = f"{top} {stash.new} {who} +0000\t{stash.message}\n"
            log, top = log + line.encode(errors="surrogateescape"), stash.new
        yield self._text(f"logs/{STASH}", log)
        about = "stash " + ", ".join(f'"{stash.message}"' for stash in stashes)
        yield self._text(STASH, f"{top}\n".encode(), about)

    def _index(self) -> Iterator[UndoItem]:
        """Unstages what the steps staged, and keeps what has been staged since."""
        now, last = self._now, self._passages[0].after
        heads = (last.head, self._passages[-1].before.head)
        if now.head not in heads or {"HEAD", now.branch} & self._stuck.keys():
            return  # It belongs to a later commit.
        wanted, origins = dict(now.index), {}
        for before, after, rewinds in self._passages:
            for path in {*before.index, *after.index} if rewinds else ():
                if wanted.get(path) == after.index.get(path) != before.index.get(path):
                    origins[path] = before
                    wanted.pop(path, None)
                    wanted.update({path: before.index[path]} if path in before.index else {})
        if wanted != now.index:
            key = self._key("index")
            item = self._text("index", _merged_index(now, origins), "what is staged")
            written = History(now.state.history.baseline, self._sources)
            written.append({key: Transition(item.now, item.wanted)})
            is_right = now.at(written.at(1)).index == wanted
            yield item if is_right else Obstacle("only git can write it: run `git reset`").item(key)

    def _text(self, name: str, data: bytes, about: str = "") -> UndoItem:
        key, entry = self._key(name), file_entry(data, self._sources.scratch)
        there = self._now.state.get(key)
        mode = there.mode if there and there.type == "file" else entry.mode
        return self._file(key, entry._replace(mode=mode), about)

    def _file(self, key: str, entry: Entry, about: str = "") -> UndoItem:
        if not self._sources.is_at_hand(entry):
            return Obstacle("", "unrecoverable", NOT_KEPT).item(key)
        wanted = entry._replace(uid=self._sources.owner[0], gid=self._sources.owner[1])
        now = self._now.state.get(key)
        return UndoItem(key, "restore", now, wanted, "exact", "the recording", about)

    def _key(self, name: str) -> str:
        return paths.join(self._folder, name)


def _refs_and_head(repository: Repository) -> dict[str, str]:
    refs = {name: tip for name, tip in repository.refs.items() if name.startswith(_OWN_REFS)}
    branch = repository.symbolic_ref("HEAD")
    head = f"ref: {branch}" if branch else repository.head
    return refs | {"HEAD": head} if head else refs


def _holds(repository: Repository, tip: str | None, commit: str) -> bool:
    objects = repository.objects
    return tip == commit or bool(tip and objects.has(commit) and objects.is_ancestor(commit, tip))


def _update(name: str, tip: str | None) -> list[str]:
    if tip and tip.startswith("ref: "):
        return ["git", "symbolic-ref", name, tip.removeprefix("ref: ")]
    return ["git", "update-ref", "--no-deref", *([name, tip] if tip else ["-d", name])]


def _merged_index(now: Repository, origins: Mapping[str, Repository]) -> bytes:
    """Each of these paths as its origin has it. Empty for a form that dulwich does not know."""
    from dulwich.index import read_index_dict, write_index_dict

    def data(repository: Repository) -> bytes:
        return repository.state.read(paths.join(repository.git_dir, "index")) or b""

    with suppress(Exception):
        tables = {
            one: read_index_dict(io.BytesIO(data(one))) if data(one) else {}
            for one in {now, *origins.values()}
        }
        for path, origin in origins.items():
            name = path.encode(errors="surrogateescape")
            tables[now].pop(name, None)
            tables[now].update({name: tables[origin][name]} if name in tables[origin] else {})
        output = io.BytesIO()
        write_index_dict(output, tables[now], version=3)
        return output.getvalue() + hashlib.sha1(output.getvalue()).digest()
    return b""
