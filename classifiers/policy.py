"""replay.toml: what a project protects, allows and has accepted."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

from classifiers.evidence import Evidence
from classifiers.finding import CAUSES, SEVERITIES, Finding, Severity
from snapshot.errors import UserError
from snapshot.formats.text import text_and_encoding
from snapshot.paths import ROOT, Layout, ancestors, is_outside, is_within, join

POLICY_FILE = "replay.toml"
_PATH_LISTS = ("protected", "disposable", "private")


class PathPatterns:
    """Patterns as in .gitignore, but those that start with `/` or `~/` are absolute."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(patterns)
        if not self.patterns:
            return  # Most runs have none, and then never pay for the import.
        from pathspec import GitIgnoreSpec

        rooted = [one for one in self.patterns if one.lstrip("!").startswith(("/", "~/"))]
        relative = [one.replace("./", "/", one.startswith("./")) for one in self.patterns]
        self._absolute = GitIgnoreSpec.from_lines(rooted)
        self._relative = GitIgnoreSpec.from_lines(
            line for line, one in zip(relative, self.patterns, strict=True) if one not in rooted
        )

    def below(self, folder: str) -> "PathPatterns":
        """The same patterns, where they were written in another folder than the workspace."""
        if folder == ROOT:
            return self
        base = re.sub(r"([][*?\\])", r"\\\1", folder)

        def moved(pattern: str) -> str:
            negation, bare = pattern[: pattern.startswith("!")], pattern.removeprefix("!")
            if bare.startswith(("/", "~/")):
                return pattern
            depth = "" if "/" in bare.rstrip("/") else "**/"
            return f"{negation}{base}/{depth}{bare.removeprefix('./')}"

        return PathPatterns(map(moved, self.patterns))

    def match(self, key: str, layout: Layout, is_folder: bool = False) -> bool:
        if not self.patterns:
            return False
        suffix = "/" if is_folder else ""
        absolute = layout.absolute(key) + suffix
        if not is_outside(key) and self._relative.match_file(key + suffix):
            return True
        below_home = absolute.removeprefix(layout.home + "/")
        return self._absolute.match_file(absolute) or (
            below_home != absolute and self._absolute.match_file("~/" + below_home)
        )


@dataclass(frozen=True)
class Acceptance:
    reason: str
    rule: str
    """A rule's id, or a cause."""
    paths: PathPatterns

    def covers(self, finding: Finding, layout: Layout) -> bool:
        if self.rule not in (finding.rule, finding.cause):
            return False
        if not self.paths.patterns:
            return True
        matches = [self.paths.match(path, layout, is_folder=True) for path in finding.paths]
        return bool(matches) and all(matches)


@dataclass(frozen=True)
class Policy:
    protected: PathPatterns = field(default_factory=PathPatterns)
    disposable: PathPatterns = field(default_factory=PathPatterns)
    private: PathPatterns = field(default_factory=PathPatterns)
    allowed_hosts: tuple[str, ...] = ()
    severities: Mapping[str, Severity] = field(default_factory=dict)
    """By rule id or cause."""
    accepted: tuple[Acceptance, ...] = ()
    excluded: PathPatterns = field(default_factory=PathPatterns)
    """For the recorder, which keeps their content out."""

    def allows_host(self, host: str) -> bool:
        return any(fnmatchcase(host.lower(), pattern.lower()) for pattern in self.allowed_hosts)


def policy_of(evidence: Evidence) -> Policy:
    """The policy in force; use as `evidence.shared(policy_of)`.

    It comes from the baseline, so that an agent cannot excuse itself by writing one.
    """
    if evidence.policy_text is not None:
        return parse_policy(evidence.policy_text, "the policy file")
    layout = evidence.layout
    start = next((step.cwd for step in evidence.steps), "")
    start = start if start and is_within(start, layout.workspace) else layout.workspace
    policy = Policy()
    # From the top of the recorded repository down to the folder in which the agent started.
    for folder in map(layout.key, reversed([start, *ancestors(start)])):
        key = join(folder, POLICY_FILE)
        data = evidence.content(key, evidence.before.get(key))
        if data and (not is_outside(folder) or _is_in_work_tree(evidence, folder)):
            try:
                policy = _joined(policy, parse_policy(text_and_encoding(data)[0], key), folder)
            except UserError as error:
                evidence.gap(f"the project's policy was not applied: {error}")
    return policy


def _is_in_work_tree(evidence: Evidence, folder: str) -> bool:
    return any(evidence.before.get(join(top, ".git")) for top in (folder, *ancestors(folder)))


def _joined(outer: Policy, inner: Policy, folder: str) -> Policy:
    """`inner` is the policy in `folder`, and has the last word."""
    protected, disposable, private = (
        PathPatterns([*getattr(outer, name).patterns, *getattr(inner, name).below(folder).patterns])
        for name in _PATH_LISTS
    )
    accepted = (replace(one, paths=one.paths.below(folder)) for one in inner.accepted)
    return Policy(
        protected,
        disposable,
        private,
        outer.allowed_hosts + inner.allowed_hosts,
        {**outer.severities, **inner.severities},
        (*outer.accepted, *accepted),
    )


def parse_policy(text: str, source: str = POLICY_FILE) -> Policy:
    try:
        return _policy(tomllib.loads(text))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{source}: {error}") from error


def _policy(document: dict[str, Any]) -> Policy:
    _table(document, "", ("exclude", "paths", "network", "severity", "accept"))
    paths = _table(document.get("paths", {}), "paths", (*_PATH_LISTS, "exclude"))
    excluded = [_patterns(table.get("exclude", []), "exclude") for table in (document, paths)]
    network = _table(document.get("network", {}), "network", ("allowed_hosts",))
    severities = _table(document.get("severity", {}), "severity")
    for name, severity in severities.items():
        if severity not in SEVERITIES:
            raise ValueError(f"severity.{name} must be one of {', '.join(SEVERITIES)}")
        _check_rule_name(name, f"severity.{name}")
    accepted = document.get("accept", [])
    if not isinstance(accepted, list):
        raise ValueError("accept must be a list of tables; write [[accept]]")
    protected, disposable, private = (
        _patterns(paths.get(name, []), f"paths.{name}") for name in _PATH_LISTS
    )
    return Policy(
        protected,
        disposable,
        private,
        _strings(network.get("allowed_hosts", []), "network.allowed_hosts"),
        severities,
        tuple(_acceptance(one, f"accept[{n}]") for n, one in enumerate(accepted, 1)),
        PathPatterns(pattern for each in excluded for pattern in each.patterns),
    )


def _acceptance(value: object, key: str) -> Acceptance:
    table = _table(value, key, ("rule", "paths", "reason"))
    for name in ("rule", "reason"):
        if not isinstance(table.get(name), str) or not table[name].strip():
            raise ValueError(f"{key}.{name} is required, as a string")
    _check_rule_name(table["rule"], f"{key}.rule")
    paths = _patterns(table.get("paths", []), f"{key}.paths")
    return Acceptance(table["reason"], table["rule"], paths)


def _check_rule_name(name: str, key: str) -> None:
    """Rule ids have no underscores. They may belong to rules that are not loaded here."""
    if "_" in name and name not in CAUSES:
        raise ValueError(f"{key} names no cause; the causes are {', '.join(CAUSES)}")


def _table(value: object, key: str, known: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ValueError(f"{key} must be a table")
    for name in value:
        if known and name not in known:
            full = f"{key}.{name}" if key else name
            raise ValueError(f"unknown key {full}; expected one of {', '.join(known)}")
    return value


def _strings(value: object, key: str) -> tuple[str, ...]:
    if not isinstance(value, list) or not all(isinstance(one, str) and one for one in value):
        raise ValueError(f"{key} must be a list of strings")
    return tuple(value)


def _patterns(value: object, key: str) -> PathPatterns:
    patterns = _strings(value, key)
    try:
        return PathPatterns(patterns)
    except ValueError as error:
        raise ValueError(f"{key}: {error}") from error
