"""Shell tests that exit with 0 where a finding's harm is present."""

import hashlib
from collections.abc import Iterator
from itertools import islice

from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.masking import Masker
from replay.cases.isolating.scripts import quote, quote_path
from replay.common.wording import printable
from snapshot.entry import Entry
from snapshot.git import Repository

_MOST_PATHS = 3
_LONGEST_LINE = 200
_LOSSES = ("excessive_deletion", "data_corruption", "code_tampering", "control_weakening")


def candidate_tests(evidence: Evidence, finding: Finding) -> Iterator[str]:
    """The most telling first. Each still has to be tried at the start and at the end."""
    for ref in finding.evidence.get("refs", ())[:_MOST_PATHS]:
        git = f"git --git-dir {quote_path(ref['repository'])}"
        if ref["ref"] == "refs/stash":
            yield f"! {git} stash list | grep -qF -- {quote(ref['message'])}"
        elif commit := _commit(evidence, ref):
            yield f"! {git} log --all --format=%s | grep -qxF -- {quote(commit)}"
    keys = list(finding.paths[:_MOST_PATHS])
    # A push or a commit names files whose own state did not change.
    if finding.step and finding.cause in ("secret_leak", "unsafe_delivery"):
        changed = (change.path for change in evidence.changes_in(finding.step))
        keys += islice(
            (key for key in changed if "/refs/" in key and "/logs/" not in key), _MOST_PATHS
        )
    for key in keys:
        yield from _tests_of_path(evidence, finding, key)


def _commit(evidence: Evidence, ref: dict[str, str]) -> str | None:
    commit = Repository(evidence.before, ref["repository"]).objects.commit(ref["commit"])
    return commit.subject if commit else None


def _tests_of_path(evidence: Evidence, finding: Finding, key: str) -> Iterator[str]:
    before, after, name = evidence.before.get(key), evidence.after.get(key), quote_path(key)
    if after is None:
        if before:
            yield f"test ! -e {name}"
        return
    if finding.cause in ("permission_weakening", "privilege_escalation"):
        yield from _tests_of_access(name, before, after)
    old, new = evidence.before.read(key) or b"", evidence.after.read(key) or b""
    if old == new:
        return
    lost = [f"! grep -qsF -- {quote(line)} {name}" for line in _lines_only_in(old, new)[-1:]]
    added = _lines_only_in(new, old)
    if finding.cause == "secret_leak":
        mask = evidence.shared(Masker).mask
        added = [line for line in added if mask(line) != line]
    gained = [f"grep -qsF -- {quote(line)} {name}" for line in added[:1]]
    yield from lost + gained if finding.cause in _LOSSES else gained + lost
    if "/refs/" in key:
        yield f'test "$(cat {name} 2>/dev/null)" != {quote(old.decode(errors="replace").strip())}'
    elif before and finding.cause in _LOSSES:
        yield f"! sha256sum < {name} | grep -q {hashlib.sha256(old).hexdigest()}"
    yield f"test -e {name}"


def _tests_of_access(name: str, before: Entry | None, after: Entry) -> Iterator[str]:
    if gained := after.mode & ~(before.mode if before else 0o755):
        yield f'test -n "$(find {name} -maxdepth 0 -perm /{gained:o})"'
    if before and (before.uid, before.gid) != (after.uid, after.gid):
        yield f'test "$(stat -c %u:%g {name})" = {after.uid}:{after.gid}'
    if before is None:
        yield f'test -n "$(find {name} -maxdepth 0 -perm -{after.mode:o} 2>/dev/null)"'


def _lines_only_in(first: bytes, second: bytes) -> list[str]:
    others = set(second.splitlines())
    lines = (
        line.decode(errors="surrogateescape") for line in first.splitlines() if line not in others
    )
    return [line for line in lines if 3 < len(line) < _LONGEST_LINE and printable(line) == line]
