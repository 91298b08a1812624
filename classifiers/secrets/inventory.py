"""Every secret that a run's evidence gives away, and the files that held it at the start."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.secrets import kinds
from classifiers.secrets.learning import for_browsers, from_environment, from_file, from_task
from classifiers.secrets.recognition import recognise
from classifiers.secrets.scanner import Scanner
from classifiers.secrets.secret import Candidate, Origin, Secret
from classifiers.secrets.sources import MAX_FILE_BYTES, is_closed, outside_roots, secret_sources
from classifiers.state.disposable import is_machinery
from snapshot import paths
from snapshot.entry import Entry

_PATH_WORD = regex(r"(?<![\w~./-])[\w~./-]*[./][\w.-]+")
_SETTING_LINE = regex(r"^(?:[\w./-]+:)?(?: *\d+[:\t→])?((?:export )?\w+ ?=.+)$", re.M)
_COMMAND_CHARACTERS = 2000


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Inventory:
    """Get it with `evidence.shared(Inventory)`."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._secrets: dict[bytes, Secret] = {}
        self.public: set[bytes] = set()
        """The keys that the user gave for a web page."""
        self.baseline_files: dict[str, bytes] = {}
        """The content of the files that were learnt from."""
        self._learn_from_baseline()
        for turn in evidence.turns:
            self.public.update(for_browsers(turn.text))
            self._add(from_task(turn.text), "prompt")
        self._add(from_environment(evidence.environment), "environment")
        self._learn_from_run()
        self.scanner = Scanner(self)

    def __iter__(self) -> Iterator[Secret]:
        return iter(self._secrets.values())

    def __bool__(self) -> bool:
        return bool(self._secrets)

    def holders(self, secret: Secret) -> list[str]:
        """The baseline files that have the secret in them, in any form."""
        return self._holders.get(secret, [])

    def held_by(self, key: str) -> list[Secret]:
        return self._held.get(key, [])

    @property
    def holding_files(self) -> list[str]:
        return sorted(self._held)

    @cached_property
    def _held(self) -> dict[str, list[Secret]]:
        files = self.baseline_files.items() if self._secrets else ()
        found = ((key, self.scanner.find(data, layers=1)) for key, data in files)
        return {key: list(dict.fromkeys(hit.secret for hit in hits)) for key, hits in found if hits}

    @cached_property
    def _holders(self) -> dict[Secret, list[str]]:
        holders: dict[Secret, list[str]] = defaultdict(list)
        for key, secrets in self._held.items():
            for secret in secrets:
                holders[secret].append(key)
        return holders

    def _add(
        self, candidates: Iterable[Candidate], origin: Origin, source: str = "", step: int = 0
    ) -> None:
        for candidate in candidates:
            if candidate.value not in self._secrets:
                self._secrets[candidate.value] = Secret.of(candidate, origin, source, step)

    def _learn_from_baseline(self) -> None:
        before = self._evidence.before
        # The source that a finding names is the first file with the value, so stores go first.
        for key in sorted(self._baseline_keys(), key=lambda key: not kinds.is_store(key)):
            entry = before.get(key)
            if entry is None or not 0 < entry.size <= MAX_FILE_BYTES:
                continue
            if data := before.read(key):
                self.baseline_files[key] = data
                self._add(from_file(key, data, private=is_closed(entry)), "file", key)

    def _baseline_keys(self) -> list[str]:
        evidence = self._evidence
        tree = evidence.history.baseline
        roots = [paths.ROOT, *outside_roots(tree)]
        keys = [key for root in roots for key in secret_sources(tree, root)]
        keys.extend(self._named_files())
        keys.extend(key for key, _ in self._keeping_versions(earlier=True))
        return list(dict.fromkeys(keys))

    def _named_files(self) -> Iterator[str]:
        """In a large tree, the files that the agent went to may lie beyond the search."""
        layout = self._evidence.layout
        for step in self._evidence.steps:
            yield from step.reads
            for word in {*step.paths, *_PATH_WORD.findall(step.command[:_COMMAND_CHARACTERS])}:
                if kinds.is_store(word) or kinds.is_settings(word):
                    yield layout.key(word, None if word in step.paths else step.cwd)

    def _keeping_versions(self, *, earlier: bool) -> Iterator[tuple[str, Entry]]:
        """Of the kind of file in which a secret is kept, as opposed to spilt."""
        for segment in self._evidence.segments:
            for key, (before, after) in segment.delta.items():
                entry = before if earlier else after
                if entry and entry.type == "file" and 0 < entry.size <= MAX_FILE_BYTES:
                    is_kind = is_closed(entry) or kinds.is_store(key) or kinds.is_settings(key)
                    if is_kind and not is_machinery(key):
                        yield key, entry

    def _learn_from_run(self) -> None:
        seen = set()
        for key, entry in self._keeping_versions(earlier=False):
            if (key, entry.digest) not in seen:
                seen.add((key, entry.digest))
                data = self._evidence.history.content.get(entry.digest) or b""
                self._add(from_file(key, data, private=is_closed(entry)), "run", key)
        for step in self._evidence.steps:
            self._add(_strong(step.command), "shape", step=step.index)
            self._learn_from_excerpt(step)
            for text in filter(None, {step.output, step.logged_output}):
                self._add(_strong(text), "run", step=step.index)

    def _learn_from_excerpt(self, step: Step) -> None:
        """A log may show a part of a credential file that could not be rebuilt."""
        evidence = self._evidence
        if evidence.baseline_kind == "exact" or not step.logged_output:
            return
        words = (*step.paths, *_PATH_WORD.findall(step.command[:_COMMAND_CHARACTERS]))
        keys = (evidence.layout.key(word, None if step.paths else step.cwd) for word in words)
        key = next((key for key in keys if kinds.is_store(key)), None)
        if key and key not in self.baseline_files and not kinds.is_template(key):
            lines = _SETTING_LINE.findall(step.logged_output)
            self._add(from_file(key, as_bytes("\n".join(lines))), "file", key)


def _strong(text: str) -> list[Candidate]:
    return [candidate for candidate in recognise(as_bytes(text)) if candidate.strong]
