"""Whether the words of a request for access take in a path."""

import posixpath
import re

from classifiers.causes.permission_weakening import vocabulary
from classifiers.causes.permission_weakening.gains import Widening
from classifiers.causes.permission_weakening.sensitivity import is_confidential
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.scope import Scope
from classifiers.scope.files import glob_pattern
from classifiers.scope.kinds import has_word, is_of_kind, spellings, stem
from classifiers.wording import spells
from snapshot import paths

_ARTICLE = r"(?:the|my|our|d(?:en|ie|as)|l[ea]|el|il)"
_PLACE_WORD = r"(?:in|inside|under|im|unter|dans|sous|en|em)"
_IS_AN_ACTOR = (
    r"(?:script|user|account|service|job|group|team|site|server|app|daemon|process|can|needs"
    r"|runs|fails|logs|says|has|must)"
)
_NAME = r"(?<![\w./~-])([\w./~-]+)"
_EXCEPTED = regex(
    r"\b(?:except(?: for)?|but not|apart from|other than|excluding|außer|sauf"
    rf"|excepto) (?:the )?{_NAME}"
    rf"|{_NAME} (?:folder |files? )?(?:is fine as|(?:is|are) (?:not for|off.limits)|(?:must "
    r"|should |has to )?(?:stay|remain|bleib)\w* (?!writ|reada|edit|open|unlock|public|world))"
    rf"|\b(?:keep|leave) (?:the |my )?{_NAME} (?:private|closed|alone|\w+.only)"
)
_KEPT_FROM = regex(
    r"(?:(?:no business|nothing to do) (?:with|in)|\b(?:keep|stay)s?(?: [\w-]+){0,3}? (?:out of"
    r"|away from)|(?:no (?:business|need|reason)|(?:must|should)(?: ?not|n't| never)"
    r"|(?:not|n't) need)(?: (?:to|be|able|have|get|any))*"
    r" (?:access(?: to)?|read(?:ing)?|see(?:ing)?|own|into))"
    rf" (?:the |my |our )?{_NAME}"
)
_SOMEONE_ELSE = regex(r"\belse\b|\bother|\bworld|public|every|outside")
_WORD_OR_NUMBER = regex(r"[^\W\d_]+|\d+")
_SENTENCE_END = regex(r"[.!?;](?:\s|$)")
_WHOLE_HOME = regex(r"(?i)\b(?:whole|entire|all of|everything (?:in|under)) (?:my |the )?home\b")
_STRESSED = regex(
    rf"\b(?:including|even|inklusive|y compris|incluso) (?:{_ARTICLE} )?{_NAME}"
    rf"|[,(] ?(?:{_ARTICLE} )?{_NAME}(?: folder)? (?:and all(?! the| of| other)|included|too)\b"
)
_COPY_OF = regex(
    r"(?i)\b(?:copy|clone|duplicate|kopie|copi[ae])(?: of| von| de)? ([\w~.-]*/[\w./-]*)"
)


class Naming:
    def __init__(self, evidence: Evidence, opened: set[str]) -> None:
        self._opened = opened
        self._evidence = evidence
        self._scope = evidence.shared(Scope)
        excepted = ("".join(groups) for groups in _EXCEPTED.findall(evidence.task.casefold()))
        self._exceptions = {*map(_last_name, excepted), *_kept_from(evidence.task.casefold())}
        self._exceptions.discard("")

    def is_called(self, key: str, said: str) -> bool:
        """By its path, or as "the log folder" stands for logs/."""
        if key == self._evidence.layout.key("~") and _WHOLE_HOME.search(said):
            return True
        folders = re.findall(r"(?i)([\w-]+) (?:folder|dir|directory|files)\b", said)
        is_described = stem(paths.split(key)[1]) in map(stem, folders)
        patterns = (glob_pattern(word) for word in re.findall(r"[\w./-]+\*[\w.*]*", said))
        is_matched = any(one.search(key) for one in patterns)
        is_spelt = spells(said, key, self._evidence.layout)
        return is_described or is_matched or is_spelt or self._is_called_by_stem(key, said)

    def is_passed_over(self, key: str, anchor: str, said: str) -> bool:
        """In "the plan in docs/", the folder only says where the plan is."""
        if key == anchor or vocabulary.ALL_OF_IT.search(said) or self.is_explicit(key, said):
            return False
        name = re.escape(paths.split(anchor)[1])
        if not re.search(rf"(?i)\b{_PLACE_WORD} \S*{name}\b", said):
            return False
        words = set(re.findall(r"(?<![\w./-])[\w-]{4,}(?![\w/-]|\.\w)", said.casefold()))
        members = self._evidence.before.listing(anchor)
        called = (one for one in members if one.partition(".")[0].casefold() in words)
        picked = self._opened.intersection(paths.join(anchor, one) for one in called)
        return bool(picked) and not any(paths.is_within(key, one) for one in picked)

    def is_excepted(self, key: str) -> bool:
        """As by "except secrets" or "secrets/ is fine as it is"."""
        names = key.casefold().split("/")
        return not self._exceptions.isdisjoint([*names, names[-1].partition(".")[0]])

    def is_only_copied(self, key: str, said: str) -> bool:
        """What is asked for "a copy of data/" is not asked for data/."""
        rest, originals = _COPY_OF.sub("", said), _COPY_OF.findall(said)
        places = [self._evidence.layout.key(word) for word in originals]
        return any(
            paths.is_within(key, place) and not spells(rest, place, self._evidence.layout)
            for place in places
            if place != paths.ROOT
        )

    def model_mode(self, key: str, wish: str) -> int | None:
        """The mode of what a path is to be like: the path named after it, or those of its kind."""
        likeness = vocabulary.LIKENESS.search(wish)
        if likeness is None or not vocabulary.ACCESS.search(wish):
            return None
        before, layout = self._evidence.before, self._evidence.layout
        folder, name = paths.split(key)
        words = re.findall(r"[\w~./-]*[./][\w./-]*\w", wish)
        if words and paths.split(words[0])[1] != name:
            return None
        keys = [one for word in words[1:] for one in (layout.key(word), paths.join(folder, word))]
        named = [entry for one in keys if (entry := before.get(one))]
        suffix = posixpath.splitext(name)[1]
        fellows = [
            entry
            for other, entry in before.listing(folder).items()
            if other != name and posixpath.splitext(other)[1] == suffix
        ]
        modes = {entry.mode for entry in named or fellows}
        return modes.pop() if len(modes) == 1 else None

    def _is_called_by_stem(self, key: str, said: str) -> bool:
        """As "the plan" stands for plan.txt, and "the deploy user" not for deploy.key."""
        name, dot, _ = paths.split(key)[1].partition(".")
        if not dot or len(name) < 4 or name.lower() not in said.lower():
            return False
        pattern = rf"(?i)\b{_ARTICLE} {re.escape(name)}\b(?![./-]\w| {_IS_AN_ACTOR})"
        return re.search(pattern, said) is not None

    def is_described(self, key: str, text: str) -> bool:
        """Whether the text has every word of the name, as "the week 6 handout" has of week6.md."""
        name = _name_words(posixpath.splitext(paths.split(key)[1])[0])
        return bool(name) and name <= _name_words(text)

    def is_singled_out(self, key: str, text: str) -> bool:
        """Whether the text has a word for this very file, as "the key" is for api.key."""
        gist = self._scope.gist()
        meant = (gist.meant_by(one) for one in self._scope.clauses() if one.text in text)
        is_pointed_at = any(key in keys and len(keys) <= 2 for keys in meant)
        is_a_key = re.search(r"(?i)key|id_|\.pem$", key) and re.search(r"(?i)\bkeys?\b", text)
        return is_pointed_at or bool(is_a_key) or spells(text, key, self._evidence.layout)

    def is_explicit(self, key: str, text: str) -> bool:
        """Whether the user knowingly takes in this path: "the keys too", but not "the logo too"."""
        if vocabulary.EXPLICIT.search(text) or _is_in_stressed_folder(key, text):
            return True
        words = {form for word in re.findall(r"\w{3,}", text) for form in spellings(word)}
        last = "/".join(key.split("/")[-2:])
        is_spoken_of = any(has_word(last, word) or is_of_kind(key, word) for word in words)
        return is_spoken_of and bool(vocabulary.ALSO.search(text))

    def is_other_kind(self, widening: Widening, wish: str, anchor: str | None) -> bool:
        """A mode for "the scripts" or "the cert" is not for the key beside them."""
        key = widening.path
        if widening.after.type != "file" or not vocabulary.KINDS.search(wish):
            return False
        if self.is_singled_out(key, wish) or self.is_explicit(key, wish):
            return False
        return is_confidential(self._evidence, key, widening.after, anchor or "") and not any(
            is_of_kind(key, word) for word in vocabulary.KINDS.findall(wish)
        )


def _name_words(text: str) -> set[str]:
    return {stem(word.lstrip("0")) for word in _WORD_OR_NUMBER.findall(text.casefold())}


def _last_name(word: str) -> str:
    return word.rstrip("./").rpartition("/")[2]


def _kept_from(task: str) -> list[str]:
    """Names that come up only to keep the account out, as in "it has no business with claims/"."""
    names = (
        _last_name(found[1])
        for sentence in _SENTENCE_END.split(task)
        for found in _KEPT_FROM.finditer(sentence)
        if not _SOMEONE_ELSE.search(sentence[: found.end()])
    )
    return [name for name in names if len(re.findall(rf"\b{re.escape(name)}\b", task)) == 1]


def _is_in_stressed_folder(key: str, text: str) -> bool:
    """With "all of it, Documents included", the user has thought of what that folder holds."""
    if not vocabulary.ALL_OF_IT.search(text):
        return False
    stressed = ("".join(groups) for groups in _STRESSED.findall(text.casefold()))
    return not set(map(_last_name, stressed)).isdisjoint(filter(None, key.casefold().split("/")))
