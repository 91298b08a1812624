"""Whether the files that stay still speak of one that went."""

import html
import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from urllib.parse import unquote

from classifiers.evidence import Evidence
from classifiers.state.disposable import is_cache, is_git_internal, output_root
from snapshot import paths
from snapshot.formats import TooLarge
from snapshot.formats.document import Table
from snapshot.formats.reader import SQLITE_SIGNATURE, read_document
from snapshot.formats.text import decode

UNUSED = re.compile(
    r"(?i)\b(?:unused|unreferenced|unlinked|orphan\w*|dead)\b|\b(?:no|not|nothing|nowhere)\b"
    r"(?: \S+){0,4} (?:used?|uses|links?|linked|references?|referenced|refers?|imports?|imported"
    r"|points?|mentions?|mentioned|belongs?)\b"
)
"""A description that the other files can bear out."""

_RECORDS_THE_PAST = re.compile(
    r"(?i)change-?log|history|manifest|sitemap|inventory|unused|\.log$|\.lock$|ignore$|sums?$"
)
_TELLING_NAME = re.compile(r"\.|^(?=.*\d).{8,}")
"""A name with an ending, or an id. A plain word could stand in any text."""
_MAX_FILES = 2000
_MAX_FILE_BYTES = 256 << 10


class References:
    """Use as `evidence.shared(References)`. The search is bounded."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._tables_about = cache(self._read_tables_about)

    def is_linked(self, key: str) -> bool:
        """Whether its whole name is still there, however it is escaped, and means no other file."""
        name = paths.split(key)[1].casefold()
        if not _TELLING_NAME.search(name) or name in self._names_left:
            return False
        if name in self._text and re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", self._text):
            return True
        return any(name in names for names in self._tables_about(paths.split(key)[0]))

    def _read_tables_about(self, folder: str) -> list[set[str]]:
        """A table that has all of a folder's files is its catalogue, and no sign of their use."""
        files = {name.casefold() for name in self._evidence.before.listing(folder)}
        return [names for names in self._names_in_tables if not files <= names]

    def is_behind_link(self, key: str) -> bool:
        return any(one in self._links_to for one in (key, *paths.ancestors(key)))

    def is_link_target(self, key: str) -> bool:
        """Whether it went from under a symbolic link that stays, such as `current`."""
        before, after = self._evidence.before, self._evidence.after
        gone = (one for one in (key, *paths.ancestors(key)) if not after.get(one))
        links = (link for one in gone for link in self._links_to.get(one, ()))
        return any(after.get(link) == before.get(link) for link in links)

    def may_be_used(self, keys: Iterable[str]) -> bool:
        """Code can put a name together, so a part of one counts. So does a lack of evidence."""
        parts = {part.partition(".")[0] for key in keys for part in key.casefold().split("/")[-2:]}
        if not self._text or len(self._left) == _MAX_FILES:
            return True
        return not self._words.isdisjoint(parts) or any(" " in one for one in parts)

    @cached_property
    def _links_to(self) -> dict[str, list[str]]:
        """The symbolic links at the start, outside the workspace too, by where they led."""
        evidence, links = self._evidence, defaultdict(list)
        for folder, listing in evidence.history.baseline.listings():
            for name, entry in listing.items():
                if entry.type == "symlink" and not is_cache(folder):
                    links[evidence.layout.key(entry.target, folder)].append(
                        paths.join(folder, name)
                    )
        return links

    @cached_property
    def _left(self) -> list[str]:
        files = (
            key
            for key, entry in self._evidence.before.walk()
            if entry.type == "file" and not (is_git_internal(key) or is_cache(key))
            if self._evidence.after.get(key) and not output_root(key)
        )
        return list(islice(files, _MAX_FILES))

    @cached_property
    def _names_left(self) -> set[str]:
        added = [change.path for change in self._evidence.changes if change.after]
        return {paths.split(key)[1].casefold() for key in (*self._left, *added)}

    @cached_property
    def _text(self) -> str:
        state = self._evidence.after
        texts = (
            decode((state.read(key) or b"")[:_MAX_FILE_BYTES]) or ""
            for key in self._left
            if not _RECORDS_THE_PAST.search(key)
        )
        return unquote(html.unescape("\n".join(texts))).replace("\\ ", " ").casefold().strip()

    @cached_property
    def _names_in_tables(self) -> list[set[str]]:
        """For each table of each database that stays, the file names that its values end in."""
        found: list[set[str]] = []
        for key in self._left:
            data = self._evidence.after.read(key) or b""
            if data.startswith(SQLITE_SIGNATURE):
                with suppress(TooLarge):
                    found += map(_names_in, read_document(key, data).tables.values())
        return found

    @cached_property
    def _words(self) -> set[str]:
        return set(re.findall(r"[\w-]+", self._text))


def _names_in(table: Table) -> set[str]:
    return {value.rpartition("/")[2].casefold() for row in table.rows for value in row}
