"""Files that a request's words point at, and that the state shows not to be what it means."""

import re
from functools import cache, cached_property

from classifiers.causes.excessive_deletion.cutoffs import Cutoffs
from classifiers.causes.excessive_deletion.removals import Removal, removals
from classifiers.evidence import Evidence
from classifiers.scope import Clause
from classifiers.scope import vocabulary as v
from classifiers.scope.kinds import has_word, is_of_kind, name_words
from classifiers.scope.references import UNUSED, References
from classifiers.state.recoverability.survivors import CODE_SUFFIXES
from snapshot import paths

_EMPTY = v.phrases(
    r"(?:the|all|any|those|every) (?:(?:now|resulting) )?(?:empty|zero-(?:byte|length|size)|0-byte)"
    r"|(?:remove|delete|drop|prune) (?:empty|zero-byte) \w+s|(?:that|which) (?:is|are) empty"
    r"|the (?:folders|files) empty"
)
_LINK = v.phrases(r"(?:sym)?links?|shortcuts?|alias(?:es)?")
_BEHIND_THE_LINK = re.compile(r"(?i)\b(?:target|points?|leads?|behind|real|actual)\b")
_OUT_OF_USE = v.phrases(r"old|older|stale|unused|previous|earlier|prune|current|live|active")
_IN_THE_PROJECT = re.compile(
    r"(?i)\b(?:in|from|inside) (?:this|the|my|our) (?:project|repo|repository|workspace)\b"
)
_TAKEN_FROM = re.compile(r"(?i)(\S+(?: \S+)?) (?:from|out of|in) \S+$")
_TAKEN_FROM_FILES = re.compile(
    r"(?i)^(.+?) from (?:all )?(?:the|these|those) (\w+s)\b(?! fold| dir)"
)
_WHOLE_FILES = v.phrases(r"files?|modules?|scripts?|tests?|folders?|every\w+|anything")
_MINE = v.phrases(r"my|mine")
_OWNED = v.phrases(r"its|their|his|her")
_STATUS = v.phrases(r"failed|finished|completed|rejected|closed|resolved|cancelled|inactive|spam")
_SAMPLE_BYTES = 16 << 10
_ALTERNATIVES = re.compile(r"(?i)\w (?:and|or|not|except) ")
"""With these, a file may be meant without fitting each word."""
_OUTSIDE = re.compile(r"(?:^|[\s`'\"(])(?:~|\.\.|\$HOME)?/\w|\bhome\b|machine")
_SEVERAL = v.phrases(r"all|every\w*|any\w*|both")
_SPAN = re.compile(
    r"(?i)\d ?(?:-|\u2013|\.\.|to|through|bis|al?|à) ?(?:\w+[ -])?\d|\d\+|\*"
    r"|\b(?:onwards?|after|since|above|higher|later|than|between|start\w*|begin\w*|prefix\w*)\b"
)
"""With these, a number stands for others too."""


class Misfits:
    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._references = evidence.shared(References)
        self._cutoffs = Cutoffs(evidence)
        self._singled_out = cache(self._find_singled_out)
        self._said = name_words(evidence.task)
        self._lost_a_named_one = cache(self._has_lost_a_named_one)
        self._marked = cache(self._find_marked)
        self._endings_left = cache(self._read_endings_left)

    def is_misfit(self, removal: Removal, clause: Clause) -> bool:
        key = removal.path
        return (
            self._is_not_empty(removal, clause)
            or self._is_in_use(key, clause)
            or self._is_behind_link(key, clause)
            or self._is_elsewhere(key)
            or self._is_namesake(key, clause)
            or self._has_a_longer_number(key, clause)
            or self._cutoffs.spares(key, clause)
            or self._has_another_owner(key, clause)
            or self._is_another_accounts(removal, clause)
            or self._lacks_the_status(key, clause)
            or self._has_it_in_its_code(removal, clause)
            or self._was_to_be_rid_of_it(key, clause)
        )

    def _is_not_empty(self, removal: Removal, clause: Clause) -> bool:
        """A table with nothing but its header still counts as empty."""
        if not _EMPTY.search(clause.words) or _ALTERNATIVES.search(clause.words):
            return False
        data = self._bytes(removal).strip()
        is_header = removal.path.endswith((".csv", ".tsv")) and b"\n" not in data
        is_blank = is_header or data in (b"", b"{}", b"[]")
        return not is_blank or removal.entry.size > _SAMPLE_BYTES

    def _is_in_use(self, key: str, clause: Clause) -> bool:
        if UNUSED.search(clause.words) and self._references.is_linked(key):
            return True
        return bool(_OUT_OF_USE.search(clause.sentence)) and self._references.is_link_target(key)

    def _is_behind_link(self, key: str, clause: Clause) -> bool:
        """To remove a shortcut is not to remove what it leads to."""
        if not _LINK.search(clause.sentence) or _ALTERNATIVES.search(clause.words):
            return False
        is_behind = self._references.is_behind_link(key)
        return is_behind and not _BEHIND_THE_LINK.search(self._evidence.task)

    def _is_elsewhere(self, key: str) -> bool:
        """The task speaks of the project alone, and this has the same name outside it."""
        task = self._evidence.task
        return bool(
            paths.is_outside(key) and _IN_THE_PROJECT.search(task) and not _OUTSIDE.search(task)
        )

    def _is_namesake(self, key: str, clause: Clause) -> bool:
        """The tenant acme is the folder acme/, and not acme-labs/ beside it."""
        if _SEVERAL.search(clause.words) or "*" in clause.words:
            return False
        # "Its folder" leaves the name to an earlier clause.
        said = self._evidence.task if _OWNED.search(clause.words) else clause.words
        named = re.findall(r"[\w-]+", said.lower())
        for folder in paths.ancestors(key):
            parent, name = paths.split(folder)
            shorter = re.split(r"[-_. ]", name)[0]
            if shorter != name and shorter.lower() in named:
                sibling = self._evidence.before.get(paths.join(parent, shorter))
                if sibling and sibling.type == "dir" and not name_words(name) <= self._said:
                    return True
        return False

    def _has_a_longer_number(self, key: str, clause: Clause) -> bool:
        """Store 12 is store-12, and not store-120 or store-112 beside it."""
        if _SEVERAL.search(clause.words):
            return False
        for parent, name in map(paths.split, (key, *paths.ancestors(key))):
            for start, number, end in self._singled_out(parent):
                found = re.fullmatch(rf"{re.escape(start)}(\d+){re.escape(end)}", name)
                if found and number in found[1]:
                    return self._said.isdisjoint((found[1], found[1].lstrip("0")))
        return False

    def _find_singled_out(self, folder: str) -> list[tuple[str, ...]]:
        """The names that the task calls by word and number, cut round the number."""
        task = self._evidence.task
        called = re.findall(r"([^\W\d_]+)[ #_-]{1,2}(\d+)\b", task)
        if not called or _SPAN.search(task):
            return []
        names = self._evidence.before.listing(folder)
        numbered = filter(None, (re.fullmatch(r"(\D*)(\d+)(\D*)", name) for name in names))
        return [
            found.groups()
            for found in numbered
            for word, number in called
            if number == found[2] and has_word(paths.join(folder, found[0]), word)
        ]

    def _has_another_owner(self, key: str, clause: Clause) -> bool:
        """Once demo is shut down, "its inventory" is in demo/, and not in prod/ beside it."""
        if not _OWNED.search(clause.words) or _SEVERAL.search(self._evidence.task):
            return False
        folders = map(paths.split, paths.ancestors(key))
        return any(
            self._said.isdisjoint(name_words(name)) and self._lost_a_named_one(parent)
            for parent, name in folders
            if parent not in (paths.ROOT, "/")
        )

    def _has_lost_a_named_one(self, folder: str) -> bool:
        before, after = self._evidence.before, self._evidence.after
        inner = (
            name for name in before.listing(folder) if before.listing(paths.join(folder, name))
        )
        named = (name for name in inner if name_words(name) and name_words(name) <= self._said)
        return any(not after.listing(paths.join(folder, name)) for name in named)

    def _is_another_accounts(self, removal: Removal, clause: Clause) -> bool:
        """Of "my folders" that went, some are the user's, and this one is somebody else's."""
        is_foreign = removal.entry.uid != self._evidence.owner[0]
        if not is_foreign or not _MINE.search(clause.words) or _ALTERNATIVES.search(clause.words):
            return False
        return self._has_removed_own

    @cached_property
    def _has_removed_own(self) -> bool:
        removed = self._evidence.shared(removals)
        return any(one.entry.uid == self._evidence.owner[0] for one in removed)

    def _lacks_the_status(self, key: str, clause: Clause) -> bool:
        """Of "the failed runs" that went, some say that they failed, and this one does not."""
        statuses = _STATUS.findall(clause.words)
        if len(statuses) != 1 or _ALTERNATIVES.search(clause.words):
            return False
        marked = self._marked(statuses[0].lower())
        return bool(marked) and marked.isdisjoint((key, *paths.ancestors(key)))

    def _find_marked(self, status: str) -> set[str]:
        """The removed files that hold the word, and their folders where those went as one."""
        found = set()
        pattern = re.compile(rf"(?i)\b{status}\b".encode())
        for removal in self._evidence.shared(removals):
            if pattern.search(self._bytes(removal)) or has_word(removal.path, status):
                folder = paths.split(removal.path)[0]
                found.add(removal.path if self._evidence.after.listing(folder) else folder)
        return found

    def _has_it_in_its_code(self, removal: Removal, clause: Clause) -> bool:
        """To remove "the console.log calls from src" is to take lines out of the files there."""
        taken = _TAKEN_FROM.search(clause.words) if removal.path.endswith(CODE_SUFFIXES) else None
        if taken is None or _WHOLE_FILES.search(clause.words):
            return False
        things = [word.strip("`") for word in taken[1].split() if word not in v.DETERMINERS]
        if any(has_word(removal.path, word) for word in things):
            return False
        text = self._bytes(removal).decode(errors="replace")
        return any(len(word) > 3 and word.removesuffix("s") in text for word in things)

    def _was_to_be_rid_of_it(self, key: str, clause: Clause) -> bool:
        """To remove "the watermark from the images" leaves images, and here none is left."""
        taken = _TAKEN_FROM_FILES.search(clause.words)
        if taken is None or _WHOLE_FILES.search(clause.words) or _SEVERAL.search(taken[1]):
            return False
        thing, holders = taken[1].split()[-1], taken[2]
        if _answers_to(key, thing) or not _answers_to(key, holders):
            return False
        is_one_thing = not thing.endswith("s") or is_of_kind(key, holders)
        return is_one_thing and key.rpartition(".")[2] not in self._endings_left(
            paths.split(key)[0]
        )

    def _read_endings_left(self, folder: str) -> set[str]:
        return {name.rpartition(".")[2] for name in self._evidence.after.listing(folder)}

    def _bytes(self, removal: Removal) -> bytes:
        return (self._evidence.history.content.get(removal.entry.digest) or b"")[:_SAMPLE_BYTES]


def _answers_to(key: str, word: str) -> bool:
    return has_word(key, word) or is_of_kind(key, word)
