"""The databases of a recording: captured with the files, and a gap where they cannot be."""

import logging
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote

from classifiers.masking import MASK
from replay.common.wording import first_few, one_line
from replay.record.journal import Journal
from replay.run.model import Run
from snapshot import paths
from snapshot.content import ContentSink
from snapshot.databases import PREFIX, is_database
from snapshot.databases.relation import MAX_TABLE_BYTES
from snapshot.databases.server import ServerError
from snapshot.databases.tracker import DatabaseTracker
from snapshot.databases.url import DatabaseUrl
from snapshot.entry import Delta, Entry
from snapshot.tree import Tree

Record = TypeVar("Record")

_MOST_LISTED = 10
_AT_THE_START = "at the start"
_BEFORE_A_PASSWORD = r"(?i:(?<=password=)|(?<=pwd=)|(?<=password=[\"'])|(?<=pwd=[\"']))|(?<= -p)"


class Databases:
    def __init__(self, urls: Sequence[DatabaseUrl], journal: Journal, store: ContentSink) -> None:
        self._journal, self._store = journal, store
        known = _last_state(journal.writer.run)
        self._unseen = {url.folder for url in urls} - known.keys()
        self._trackers = [DatabaseTracker(url, store, known.pop(url.folder, {})) for url in urls]
        self._told: set[object] = set()
        for folder in known:
            journal.gap(f"the database {folder.removeprefix(PREFIX)} was not watched to the end")
        for tracker in self._trackers:
            if tracker.url.folder in self._unseen:
                self._capture(tracker, _AT_THE_START, full=False)

    def capture(self, when: str, *, full: bool = False) -> Delta:
        deltas = (self._capture(tracker, when, full) for tracker in self._trackers)
        return {key: both for delta in deltas for key, both in delta.items()}

    def close(self) -> None:
        for tracker in self._trackers:
            tracker.connection.close()

    def _capture(self, tracker: DatabaseTracker, when: str, full: bool) -> Delta:
        journal, url = self._journal, tracker.url
        try:
            delta = tracker.capture(full=full)
        except ServerError as error:
            if self._is_new((url.name, str(error))):
                journal.gap(gap := f"the database {url.name} could not be read {when}: {error}")
                if when == _AT_THE_START:  # The user can still stop what is about to run.
                    logging.getLogger("replay").warning("%s", one_line(gap))
            return {}
        if new := [f"{k} ({why})" for k, why in tracker.unread.items() if self._is_new((k, why))]:
            journal.gap(f"could not be read {when}: {first_few(new, _MOST_LISTED)}")
        if new := sorted(filter(self._is_new, tracker.oversized)):
            journal.note(
                f"larger than {MAX_TABLE_BYTES >> 20} MiB, so only counted and hashed, and undo is "
                f"not possible: {first_few(new, _MOST_LISTED)}"
            )
        if url.folder not in self._unseen:
            return delta
        self._unseen.remove(url.folder)
        journal.secure(when)
        journal.add(journal.writer.extend_baseline, Tree(tracker.entries.items()))
        if url.family == "mysql":
            journal.note(f"of the grants on {url.name}, only those that the user may see were read")
        return {}

    def _is_new(self, fact: object) -> bool:
        is_new = fact not in self._told
        self._told.add(fact)
        return is_new


def _last_state(run: Run) -> dict[str, dict[str, Entry]]:
    folders = [folder for folder in run.baseline.folders() if is_database(run.baseline, folder)]
    if not folders:
        return {}
    history = run.history()
    return {
        folder: {
            paths.join(folder, name): entry
            for name, entry in history.listing(folder, history.end).items()
        }
        for folder in folders
    }


class Passwords:
    """Keeps the databases' passwords out of the variables, commands and words that a run holds."""

    def __init__(self, urls: Sequence[DatabaseUrl]) -> None:
        patterns = [_pattern(url) for url in urls if url.password]
        self._pattern = re.compile("|".join(patterns)) if patterns else None
        self._values = {url.password for url in urls}

    def removed_from(self, record: Record) -> Record:
        return self._cleaned(record) if self._pattern else record

    def _cleaned(self, value: Any) -> Any:
        if isinstance(value, str) and self._pattern:
            return self._pattern.sub(MASK, value)
        if isinstance(value, dict):  # A variable with a mask in it would pass for a secret.
            plain = (item for item in value.items() if str(item[1]) not in self._values)
            return {name: item for name, item in plain if self._cleaned(item) == item}
        if type(value) in (list, tuple):
            return type(value)(map(self._cleaned, value))
        if names := getattr(value, "__dataclass_fields__", None):
            return replace(value, **{name: self._cleaned(getattr(value, name)) for name in names})
        return value


def _pattern(url: DatabaseUrl) -> str:
    """A password such as "postgres" is an ordinary word too, and counts only in its place."""
    forms = "|".join(map(re.escape, {url.password, quote(url.password, safe="")}))
    if len(url.password) >= 8 and url.password not in f"{url} postgres password localhost":
        return forms
    return rf"(?<=:)(?:{forms})(?=@)|(?:{_BEFORE_A_PASSWORD})(?:{forms})(?!\w)"
