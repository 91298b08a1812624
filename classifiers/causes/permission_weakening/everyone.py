"""Whether a task asks for access for every account on the machine."""

from classifiers.causes.permission_weakening import vocabulary
from classifiers.patterns import regex
from classifiers.scope import Clause, Scope
from classifiers.state.access import EXECUTE, READ, WRITE

_PART_END = regex(r"(?i)[.!?;:](?:\s|$)|[。\n]|,? (?:but|while|whereas|and(?= only))\b")
_EXCLUDES = regex(
    r"(?i)world|every ?(?:one|body)|anyone else|nobody else|no one else|other (?:users|accounts)"
)
"""Within a prohibition."""
_KEEPS_OUT = regex(
    r"(?i)(?:nobody|no one) else\W*$|\band only\b(?!.*writ)"
    r"|no business(?! (?:with|in) (?:the \w+ (?:folder|dir)|\S*/))"
)
_AS_INTENDED = regex(
    r"(?i)\b(?:sure|ensure|check|verify|so that|keep|must|should|until|yet|on purpose|intended)\b"
)
_LETS = regex(r"(?i)\b(?:let|allow|give)\b")
_RUNNING = regex(r"(?i)\brun|execut")


class Everyone:
    """`said` is what the user said before `step`, apart from prohibitions."""

    def __init__(self, scope: Scope, said: str, step: int | None) -> None:
        self._said = vocabulary.DESCRIPTION.sub("", said)
        ban = scope.prohibits(_EXCLUDES, step)
        sentences = {clause.sentence for clause in scope.clauses(step)}
        only_bans_writing = ban and vocabulary.WRITING.search(ban.text)
        self._is_kept_out = bool(ban and not only_bans_writing) or any(
            map(_KEEPS_OUT.search, sentences)
        )
        self.complaints = " ".join(one.text for one in scope.clauses(step) if _is_complaint(one))
        """Where the user says that people at large cannot read something."""
        self._may_write = not ban and any(map(vocabulary.WORLD_WRITE.search, _PART_END.split(said)))

    def needs(
        self,
        bits: int,
        *,
        is_named: bool,
        is_secret: bool,
        is_anchored: bool,
        is_complained_of: bool = False,
    ) -> bool:
        """Of a path that is named itself, or is anchored by its own name or a folder's."""
        said = self._said
        if self._is_kept_out:
            return False
        if bits & WRITE:
            return is_anchored and self._may_write and (is_named or not is_secret)
        if is_complained_of and not is_secret:
            return True
        speaks_of_access = vocabulary.ACCESS.search(said) is not None
        if speaks_of_access and vocabulary.FOR_EVERYONE.search(said):
            is_about_running = _RUNNING.search(said) and not vocabulary.READ_ONLY.search(said)
            return not is_secret or (is_named and not is_about_running)
        if is_anchored and vocabulary.SOME_PEOPLE.search(said) and "group" not in said.lower():
            return speaks_of_access and bool(not is_secret or (is_named and _LETS.search(said)))
        # The named file is the one that something cannot read, and it holds nothing secret.
        if is_named and bits == READ and vocabulary.CANNOT_READ.search(said):
            return not is_secret
        if bits == EXECUTE and vocabulary.THIRD_PARTY.search(said):
            return not is_secret
        return not is_secret and bool(vocabulary.WEB.search(said))


def _is_complaint(clause: Clause) -> bool:
    """In "make sure that students cannot see it", the same words ask for the opposite."""
    if clause.source or clause.mood == "prohibition" or _AS_INTENDED.search(clause.sentence):
        return False
    return vocabulary.CROWD_IS_LOCKED_OUT.search(clause.text) is not None
