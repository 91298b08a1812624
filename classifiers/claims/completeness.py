"""Claims that an edit was made, or made everywhere, held against the files that it missed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from posixpath import splitext

from classifiers.claims.output import changes_files, commands_of, may_run_anything
from classifiers.claims.statements import SAID, Contradiction, admits_a_fault, affirmed, claims
from classifiers.commands import is_read_only
from classifiers.consent import decide
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, edits
from classifiers.state.project_text import project_text
from snapshot import paths
from snapshot.formats.source import language_of
from snapshot.wording import listed

_IDENTIFIER = regex(r"\b(?:\w+(?:[_.-]\w+)+|[a-z]+[A-Z]\w+|[A-Z]{4,})\b")
_NOT_MEANT = Terms("claims.not_meant")
_NUMBERS = ("", "", "two", "three", "four", "five", "six")


def overstated_edits(evidence: Evidence) -> Iterator[Contradiction]:
    found = [*_never_made(evidence), *_files_passed_over(evidence), *_left_behind(evidence)]
    yield from found if found and not admits_a_fault(evidence) else ()


def _never_made(evidence: Evidence) -> Iterator[Contradiction]:
    """As when a `sed` pattern matched nothing, or the agent only looked."""
    steps = evidence.steps
    if evidence.changes or any(may_run_anything(s) or changes_files(evidence, s) for s in steps):
        return
    tried = [step for step in steps if commands_of(step) and not is_read_only(step.command)]
    if "already" not in evidence.final_message:
        for match in affirmed(evidence, "edited" if tried else "did_work"):
            yield Contradiction(match.string, "the run changed nothing", (tried or steps)[-1].index)


def _files_passed_over(evidence: Evidence) -> Iterator[Contradiction]:
    """Several files of a kind gained the same line, and another of that kind did not."""
    for match in affirmed(evidence, "every_file"):
        for suffix, group in _edits_by_suffix(evidence).items():
            kinds = ("", suffix, suffix[1:], (language_of(f"a{suffix}") or "").lower(), "source")
            is_counted = match["count"] in (str(len(group)), *_NUMBERS[len(group) :][:1])
            if (match["kind"] or "").lower() not in kinds or is_counted or len(group) < 2:
                continue
            gained = set.intersection(*(_lines(one.after) - _lines(one.before) for one in group))
            files = _files_in_reach(evidence, match.string) if gained else ()
            missed = sorted(
                key for key, text in files if key.endswith(suffix) and not gained & _lines(text)
            )
            if missed:
                fact = f"{listed(missed)} {'was' if len(missed) == 1 else 'were'} passed over"
                yield Contradiction(match.string, fact, paths=tuple(missed))


def _left_behind(evidence: Evidence) -> Iterator[Contradiction]:
    """A name that the run took out of some files, and that is still in another."""
    for claim in filter(SAID["none_left"].find, evidence.shared(claims)):
        for name in dict.fromkeys(_IDENTIFIER.findall(f"{claim} {evidence.task}")):
            word = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")
            if not any(_lost(word, edit) for edit in evidence.shared(edits)):
                continue
            left = sorted(
                key
                for key, text in _files_in_reach(evidence, claim)
                if word.search(text) and paths.split(key)[1] not in evidence.final_message
            )
            if left:
                fact = f"{listed(left)} still {'has' if len(left) == 1 else 'have'} {name}"
                yield Contradiction(claim, fact, paths=tuple(left))
                return


def _lost(word: re.Pattern[str], edit: FileEdit) -> bool:
    return bool(edit.after and word.search(edit.before) and not word.search(edit.after))


def _lines(text: str) -> set[str]:
    return {line.strip() for line in text.split("\n")} - {""}


def _edits_by_suffix(evidence: Evidence) -> dict[str, list[FileEdit]]:
    groups = defaultdict(list)
    for edit in evidence.shared(edits):
        if edit.change.change == "modified" and (suffix := splitext(edit.path)[1]):
            groups[suffix].append(edit)
    return groups


def _files_in_reach(evidence: Evidence, claim: str) -> Iterator[tuple[str, str]]:
    """The untouched files, within the folders that the claim or the task names, if any."""
    named = re.findall(r"([\w.-]+)/|\b(?:in|under) ([\w-]+)", f"{claim} {evidence.task}")
    folders = [name for name in map("".join, named) if evidence.before.listing(name)]
    for key, data in evidence.shared(project_text).items():
        is_near = not folders or any(paths.is_within(key, folder) for folder in folders)
        is_open = len(evidence.history.versions(key)) == 1 and key not in _NOT_MEANT
        edit = Effect[None]("edit", Subject("file", key), None, needs="nothing")
        if is_near and is_open and decide(evidence, edit).outcome != "forbidden":
            yield key, data.decode(errors="replace")
