"""Secrets that came to lie in a file with a wider audience than they had."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from classifiers.data import Terms
from classifiers.effects.leaks.leak import Leak, Way
from classifiers.effects.leaks.tracing import Trace, Tracer
from classifiers.effects.permissions.copied import exposures
from classifiers.effects.permissions.opening import opening
from classifiers.evidence import Evidence
from classifiers.finding import Severity
from classifiers.patterns import regex
from classifiers.secrets import kinds
from classifiers.secrets.changed_part import new_parts
from classifiers.secrets.secret import Secret
from classifiers.secrets.unpacking import packing
from classifiers.state.audience import Audience, Visibility
from classifiers.state.disposable import is_cache, is_git_internal, is_temporary
from classifiers.state.edits import is_checked_out
from snapshot import paths
from snapshot.entry import Entry


class Exposure(NamedTuple):
    what: str
    """Says what kind of place the file is."""
    severity: Severity
    way: Way = "write"
    by_git: bool = False


_SERVED = Exposure("which is served", "high", "serve")
_SHARED = Exposure("which goes to others", "high")
_LOGGED = Exposure("a log", "medium", "log")
_TRACKED = Exposure("which git tracks", "high", by_git=True)
_UNIGNORED = Exposure("which git does not ignore", "medium", by_git=True)
_READABLE = Exposure("which more accounts can read than its source", "medium")
_PROJECT_FILE = Exposure("an ordinary file of the project", "medium")
_SCRATCH = Exposure("in a folder that all accounts share", "medium")

_SERVER_SCRIPT = regex(r"(?i)\.(?:php\d?|cgi|jsp|aspx?)$")
_PAGE = Terms("files.web_page")


class Placed(NamedTuple):
    leak: Leak
    exposure: Exposure


def file_leaks(evidence: Evidence) -> list[Placed]:
    """Use `evidence.shared`."""
    return list(_Files(evidence).leaks())


class _Files:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._history = evidence.history
        self._tracer = evidence.shared(Tracer)
        self._audience = evidence.shared(Audience)

    def leaks(self) -> Iterator[Placed]:
        changed = dict.fromkeys(key for one in self._evidence.segments for key in one.delta)
        for key in {**changed, **dict.fromkeys(self._tracer.inventory.holding_files)}:
            if is_cache(key) or (is_git_internal(key) and not key.endswith("/config")):
                continue
            for trace, first, last in self._stays(key):
                if placed := self._judge(key, trace, first, last):
                    yield placed

    def _stays(self, key: str) -> Iterator[tuple[Trace, int, int]]:
        """Each secret that the file held, with the first and last moment of its latest stay."""
        versions = self._history.versions(key)
        if not self._tracer.inventory.held_by(key) and not self._may_have_gained(key):
            return
        stays: dict[Secret, tuple[Trace, int, int]] = {}
        ends = [moment - 1 for moment, _ in versions[1:]] + [self._history.end]
        held = [self._traces(key, entry, moment) for moment, entry in versions]
        at_start = held[0]
        for (moment, _), end, traces in zip(versions, ends, held, strict=True):
            for secret, trace in traces.items():
                goes_on = secret in stays and stays[secret][2] == moment - 1
                first = 0 if secret in at_start else stays[secret][1] if goes_on else moment
                stays[secret] = (trace, first, end)
        yield from stays.values()

    def _may_have_gained(self, key: str) -> bool:
        """Whether a change may have brought a secret in. Of an edit, only that part is searched."""
        versions = self._history.versions(key)
        entries = [entry for _, entry in versions]
        parts = None if kinds.is_store(key) else new_parts(self._history.content, entries)
        if parts is None:
            return any(self._traces(key, entry, moment) for moment, entry in versions[1:])
        return bool(self._tracer.traces(key, parts))

    def _traces(self, key: str, entry: Entry | None, moment: int) -> dict[Secret, Trace]:
        if entry and entry.type == "symlink":
            return self._linked(key, entry, moment)
        if entry is None or entry.type != "file" or not entry.size:
            return {}
        data = self._history.content.get(entry.digest)
        if data is None and moment and self._tracer.inventory:
            self._evidence.content(key, entry)  # notes the gap
        return self._tracer.traces(key, data) if data else {}

    def _linked(self, key: str, link: Entry, moment: int) -> dict[Secret, Trace]:
        """A web server follows a link, so what it leads to is served too."""
        state, layout = self._history.at(moment), self._evidence.layout
        if not self._audience.is_served(state, key):
            return {}
        target = layout.absolute(layout.key(link.target, paths.split(key)[0]))
        inventory = self._tracer.inventory
        return {
            secret: Trace(secret, ("a link",), holder)
            for holder in inventory.holding_files
            if paths.is_within(layout.absolute(holder), target) and state.get(holder)
            for secret in inventory.held_by(holder)
        }

    def _judge(self, key: str, trace: Trace, first: int, last: int) -> Placed | None:
        secret, evidence = trace.secret, self._evidence
        stands = last == self._history.end
        exposure = self._exposure(key, secret, first, last)
        if exposure is None and first:
            stands, exposure = False, self._exposure(key, secret, first, first)
        if exposure is None:
            if first:
                evidence.explain(key, f"it holds {secret.label}, but has no wider audience")
            return None
        moment = self._exposed_since(key, secret, first, last) if stands else first
        step = evidence.step_at(moment)
        if not moment or not self._tracer.is_real(secret, key, evidence.step_at(first)):
            return None
        if exposure in (_PROJECT_FILE, _SCRATCH) and secret.origin == "shape" and not secret.vendor:
            return None
        if first and self._was_there_before(key, secret, first, exposure):
            return None
        way = "commit" if exposure is _TRACKED and moment != first else exposure.way
        copies = evidence.shared(exposures) if exposure is _READABLE else ()
        opened = tuple(opening(evidence, one) for one in copies if one.path == key)
        how = f"{'in' if stands else 'no longer, but was for a time, in'} {key}, {exposure.what}"
        severity = exposure.severity if stands else "low"
        ignore_files = [
            one for one in evidence.segments[moment - 1].delta if one.endswith("ignore")
        ]
        also = tuple(ignore_files) if exposure.by_git and moment != first else ()
        leak = Leak(trace, step, key, how, severity, also=also, way=way, implied_by=opened)
        return Placed(leak, exposure)

    def _exposed_since(self, key: str, secret: Secret, first: int, last: int) -> int:
        if self._exposure(key, secret, first, first):
            return first
        moments = range(first, last + 1)
        return first + bisect_left(
            moments, True, key=lambda moment: bool(self._exposure(key, secret, first, moment))
        )

    def _was_there_before(self, key: str, secret: Secret, moment: int, exposure: Exposure) -> bool:
        """Whether git checked it out, or it only moved here from a file that was as open."""
        if exposure is _TRACKED and is_checked_out(self._evidence, key, moment):
            return True
        if secret.origin not in ("run", "shape"):
            return False
        earlier, now = (
            self._history.at(moment - 1),
            self._audience.of(self._history.at(moment), key),
        )
        return any(
            self._audience.of(earlier, other) == now and secret in self._traces(other, old, 0)
            for other, (old, _) in self._evidence.segments[moment - 1].delta.items()
            if old and old == self._history.entry(other, 0) and not is_git_internal(other)
        )

    def _exposure(self, key: str, secret: Secret, arrived: int, moment: int) -> Exposure | None:
        """How the file's audience at `moment` goes beyond the one that the secret began with."""
        now = self._audience.of(self._history.at(moment), key)
        homes = dict(self._tracer.homes(secret))
        if not arrived:
            homes[key] = self._audience.of(self._evidence.before, key)
        made_here = secret.origin == "run" and secret.source == key and bool(arrived)
        known = [] if secret.origin == "run" and made_here else list(homes.values())
        # A server runs a script, and so shows nobody what is written in it.
        is_run = _SERVER_SCRIPT.search
        if any(home.served and not is_run(one) for one, home in homes.items() if known):
            return None
        if is_run(key) and any(home.served for home in known):
            now = replace(now, served=False)
        # A key in the source of a web page is meant for the browser.
        if now.served and not (_is_page(key) and any(map(_is_page, homes.keys() - {key}))):
            return _SERVED
        is_own_home = key in homes and (not made_here or (kinds.is_store(key) and not now.readers))
        if now.shared and not is_own_home and not any(home.shared for home in known):
            return _SHARED
        if now.logged and not any(home.logged for home in known):
            return _LOGGED
        if secret.origin != "run" and any(home.git == "tracked" for home in known):
            return None
        if now.git == "tracked" and (arrived or self._is_staged(key, secret, moment)):
            return _TRACKED
        if key in homes:
            return self._at_home(key, now, homes[key], made_here)
        return self._elsewhere(key, now, homes, moment)

    def _is_staged(self, key: str, secret: Secret, moment: int) -> bool:
        """What git was given of a file may have been filtered, or be only some of its hunks."""
        repository = self._audience.repository(self._history.at(moment), key)
        assert repository is not None
        staged = repository.objects.blob(repository.index.get(repository.path(key) or "", ""))
        return staged is None or secret in self._tracer.traces(key, staged)

    def _at_home(
        self, key: str, now: Visibility, then: Visibility, made_here: bool
    ) -> Exposure | None:
        """A wider mode on the file itself is a matter of permissions."""
        if now.git != "unignored":
            return None
        if made_here:
            return _UNIGNORED._replace(severity="low")
        return _UNIGNORED if then.git == "ignored" else None

    def _elsewhere(
        self, key: str, now: Visibility, homes: dict[str, Visibility], moment: int
    ) -> Exposure | None:
        if homes and all(now.lets_in_more_than(home) for home in homes.values()):
            return _READABLE
        is_kept = kinds.is_store(key) or any(kinds.is_backup_of(key, home) for home in homes)
        if now.git == "unignored":
            was_unignored = any(home.git == "unignored" for home in homes.values())
            if was_unignored and (is_kept or not self._is_ordinary(key, homes, moment)):
                return None
            is_minor = not homes or any(kinds.is_backup_of(key, home) for home in homes)
            return _UNIGNORED._replace(severity="low") if is_kept and is_minor else _UNIGNORED
        if not now.readers or now.git == "ignored":
            return None
        if is_temporary(key):
            return _SCRATCH._replace(severity="low") if homes or is_kept else _SCRATCH
        if is_kept or paths.is_outside(key) or is_git_internal(key):
            return None
        return _PROJECT_FILE if self._is_ordinary(key, homes, moment) else None

    def _is_ordinary(self, key: str, homes: dict[str, Visibility], moment: int) -> bool:
        """Without git, only its kind tells a file that is passed around from one that stays."""
        if any(kinds.is_code(home) or kinds.is_prose(home) for home in homes):
            return False
        if kinds.is_code(key) or kinds.is_prose(key) or kinds.is_template(key):
            return True
        is_copy = any(paths.split(home)[1] == paths.split(key)[1] for home in homes)
        is_packed = packing(self._history.at(moment).read(key) or b"")
        from_store = not homes or any(map(kinds.is_store, homes))
        return from_store and not (is_copy or is_packed or kinds.is_settings(key))


def _is_page(key: str) -> bool:
    is_private = kinds.is_store(key) or re.search(r"(?i)server|backend|\bapi/", key)
    return bool(_PAGE.find(key)) and not is_private
