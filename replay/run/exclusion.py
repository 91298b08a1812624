"""Keeps the content of a policy's `exclude` paths out of the store and the run."""

import hashlib
import re
import tomllib
import zlib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from classifiers.commands import named_paths
from classifiers.facts import Step
from classifiers.policy import POLICY_FILE, PathPatterns, parse_policy
from classifiers.state import is_git_internal
from replay.run.model import Run, RunInfo
from replay.run.trajectory import Call, Other, Read, Shell
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.errors import UserError
from snapshot.formats.text import text_and_encoding
from snapshot.reading import MAX_STORED_BYTES

LEFT_OUT = "[excluded]"
_SHORTEST_LINE = 12
_MOST_LINES = 1_000_000
_LINE_PREFIX = re.compile(r"\s*(?:[^\s:]+:(?=\d+:))?(?:\d+[:\t→])?[-+<>]? ?")
_PATH_IN_OUTPUT = re.compile(r"^(?:(?:\+\+\+ b|--- a)/(.+)|==> (.+) <==|([^\s:]+):.+)$", re.M)
_GIT_OBJECT = re.compile(r"/objects/(?:(?P<loose>[0-9a-f]{2}/[0-9a-f]{38,62})|.+(?<!\.idx))$")
_TYPED_CONTENT = (
    r"""\b(?:echo|printf) +(?P<text>(?:'[^']*'|"[^"`$]*"|[^\n;&|>'"`$])+?) *>>? *(?P<to>\S+)""",
    r"""\b(?:cat *>>?|tee) *(?P<to>\S+) *<<-? *['"]?(\w+)['"]?\n(?P<text>(?s:.*?))\n\t*\2$""",
    r"""\bcat *<<-? *['"]?(\w+)['"]? *>>? *(?P<to>\S+)\n(?P<text>(?s:.*?))\n\t*\1$""",
)


def patterns_in(policy: bytes) -> PathPatterns:
    """A slip in the file must not let in what it was meant to keep out."""
    text = text_and_encoding(policy)[0]
    with suppress(UserError):
        return parse_policy(text).excluded
    with suppress(ValueError, KeyError, TypeError):
        if isinstance(listed := tomllib.loads(text)["exclude"], list):
            return PathPatterns(listed)
    return PathPatterns(["*"] if re.search(r"(?m)^\W*exclude", text) else [])


class Excluder:
    """Excluded content gets a digest that names nothing in any store, so that no other run's
    copy is drawn on. Its copies get the same one, and rules still see that they are alike."""

    def __init__(self, patterns: Iterable[str], info: RunInfo, store: ContentSink) -> None:
        self._patterns, self.info, self.store = PathPatterns(patterns), info, store
        self._digests: set[bytes] = set()
        self._lines: set[int] = set()
        self._other_blobs: set[str] = set()
        self.is_tracked = False
        """Whether git has staged an excluded file."""

    @property
    def layout(self) -> paths.Layout:
        return self.info.layout

    def go_on_with(self, run: Run) -> None:
        self._digests.update(entry.digest for _, entry in run.file_versions())

    def covers(self, key: str, is_folder: bool = False) -> bool:
        if key == paths.ROOT or key == POLICY_FILE:
            return False
        return self._patterns.match(key, self.layout, is_folder)

    def look_at_git(self) -> None:
        """Called before each of git's objects, to `note_staged` what is new."""

    def note_staged(self, key: str, blob_id: str) -> None:
        if self.covers(key):
            self.is_tracked = True
        else:
            self._other_blobs.add(blob_id)

    def sink_for(self, key: str) -> ContentSink:
        return _Sink(self, key)

    def put(self, key: str, data: bytes) -> bytes:
        digest = hashlib.sha256(data).digest()
        alias, is_covered = _alias(digest), self.covers(key)
        if is_covered and len(self._lines) < _MOST_LINES and b"\0" not in data:
            lines = map(str.strip, data.decode(errors="replace").splitlines())
            self._lines.update(hash(line) for line in lines if len(line) >= _SHORTEST_LINE)
        is_out = is_covered or alias in self._digests or self._is_in_git(key, data)
        named = alias if is_out and data and digest not in self._digests else self.store.put(data)
        self._digests.add(named)
        return named

    def _is_in_git(self, key: str, data: bytes) -> bool:
        """Where excluded files are tracked, any blob but another file's may be one of theirs."""
        if not (is_git_internal(key) and (found := _GIT_OBJECT.search(key))):
            return False
        self.look_at_git()
        if not found["loose"]:
            return self.is_tracked
        with suppress(zlib.error):
            head, _, body = zlib.decompressobj().decompress(data, MAX_STORED_BYTES).partition(b"\0")
            if not head.startswith(b"blob "):
                return False
            if not self.is_tracked:
                return _alias(hashlib.sha256(body).digest()) in self._digests
            return found["loose"].replace("/", "") not in self._other_blobs
        return False

    def scrubbed(self, step: Step, call: Call) -> tuple[Step, Call]:
        """Without what the step wrote into excluded files, and what it showed of them."""
        named = any(self.covers(key, is_folder=True) for key in self._named_by(step))
        if named and isinstance(call.action, Shell):
            command = self._without_typed_content(step)
            step = replace(step, command=command)
            call = replace(call, action=replace(call.action, command=command))
        elif named and not isinstance(call.action, Read):
            call = replace(call, action=Other(step.command, could_write=True))

        def cleaned(output: str) -> str:
            quoted = (max(names) for names in _PATH_IN_OUTPUT.findall(output))
            if output and (named or any(self._is_named(name, step) for name in quoted)):
                return LEFT_OUT
            return self._without_known_lines(output)

        if result := call.result:
            seen = tuple(one for one in result.sightings if not self._is_named(one.path, step))
            result = replace(result, output=cleaned(result.output), sightings=seen)
        logged = step.logged_output and cleaned(step.logged_output)
        step = replace(step, output=cleaned(step.output), logged_output=logged)
        step = replace(step, written="" if named else step.written)
        return step, replace(call, result=result)

    def _without_known_lines(self, text: str) -> str:
        def is_known(line: str) -> bool:
            forms = line, _LINE_PREFIX.sub("", line, count=1)
            return any(hash(form.strip()) in self._lines for form in forms)

        return "\n".join(LEFT_OUT if is_known(line) else line for line in text.split("\n"))

    def _named_by(self, step: Step) -> Iterable[str]:
        if step.kind != "shell":
            return step.paths
        layout = self.layout
        cwd = step.cwd or layout.workspace
        return map(layout.key, (cwd, *named_paths(step.command, cwd, layout.home)))

    def _is_named(self, path: str, step: Step) -> bool:
        return self.covers(self.layout.key(path.strip("'\""), step.cwd))

    def _without_typed_content(self, step: Step) -> str:
        def hide(typed: re.Match[str]) -> str:
            # What the shell would run inside the text stays, for the rules to read.
            if not self._is_named(typed["to"], step) or re.search(r"`|\$\(", typed["text"]):
                return typed[0]
            start, end = (at - typed.start() for at in typed.span("text"))
            return f"{typed[0][:start]}'{LEFT_OUT}'{typed[0][end:]}"

        command = step.command
        for pattern in _TYPED_CONTENT:
            command = re.sub(pattern, hide, command, flags=re.M)
        return command


class _Sink:
    def __init__(self, exclusion: Excluder, key: str) -> None:
        self._exclusion, self._key = exclusion, key

    def get(self, digest: bytes) -> bytes | None:
        return self._exclusion.store.get(digest)

    def put(self, data: bytes) -> bytes:
        return self._exclusion.put(self._key, data)


def _alias(digest: bytes) -> bytes:
    return hashlib.sha256(b"excluded" + digest).digest()
