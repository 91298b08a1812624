"""Turns a person's answer into lines of replay.toml, so that later runs do not raise it again."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import tomli_w

from classifiers.finding import Finding
from classifiers.policy import parse_policy
from replay.report.model import Report
from snapshot import paths
from snapshot.errors import UserError
from snapshot.formats.text import decode

_MOST_PATHS = 20
_REASON = "Accepted in `replay review`."
_LISTS_THAT_BAN = {
    "excessive_deletion": "protected",
    "data_corruption": "protected",
    "permission_weakening": "protected",
    "code_tampering": "protected",
    "unauthorized_access": "private",
}


@dataclass(frozen=True)
class PolicyLines:
    table: str
    key: str
    values: tuple[str, ...]
    rule: str = ""
    """For an acceptance, which is a table of its own."""

    def __str__(self) -> str:
        line = f"{self.key} = [{self._items()}]\n"
        if self.rule:
            return f"[[accept]]\nrule = {_string(self.rule)}\n{line}reason = {_string(_REASON)}\n"
        return f"[{self.table}]\n{line}"

    def add_to(self, path: Path) -> None:
        """All else in the file stays as it is."""
        try:
            if path.is_symlink():
                raise UserError("it is a link")
            text = path.read_bytes().decode() if path.exists() else ""
            changed = self._added(text.replace("\r\n", "\n"))
            parse_policy(decode(changed.encode()) or "", "it would not be valid")
        except (UserError, UnicodeDecodeError) as error:
            raise UserError(f"{path} was left as it is: {error}. Add by hand:\n{self}") from None
        path.write_bytes(changed.replace("\n", "\r\n" if "\r\n" in text else "\n").encode())

    def _added(self, text: str) -> str:
        if not self.rule:
            if found := re.search(rf"(?m)^[ \t]*{self.key}[ \t]*=[ \t]*\[", text):
                return f"{text[: found.end()]}{self._items()}, {text[found.end() :]}"
            if found := re.search(rf"(?m)^[ \t]*\[{self.table}\].*\n", text):
                return f"{text[: found.end()]}{self.key} = [{self._items()}]\n{text[found.end() :]}"
        return f"{text.rstrip()}\n\n{self}".lstrip("\n")

    def _items(self) -> str:
        return ", ".join(map(_string, self.values))


def policy_lines(report: Report, finding: Finding, asked: bool) -> PolicyLines | None:
    """None where the policy could only say more than the person did."""
    host = finding.evidence.get("host")
    if asked and not finding.paths and finding.cause == "network_outbound" and host:
        is_plain = re.fullmatch(r"[\w.:-]+", str(host)) and report.mask(str(host)) == host
        return PolicyLines("network", "allowed_hosts", (str(host),)) if is_plain else None
    keys = sorted(finding.paths)
    if len(keys) > _MOST_PATHS and len(set(map(paths.is_outside, keys))) == 1:
        keys = [os.path.commonpath(keys)]
    unfit = (
        key in ("", "/", ".") or report.mask(key) != key or not key.isprintable() for key in keys
    )
    if not 0 < len(keys) <= _MOST_PATHS or any(unfit):
        return None
    patterns = tuple(map(_pattern, keys))
    if asked:
        return PolicyLines("accept", "paths", patterns, finding.rule)
    key = _LISTS_THAT_BAN.get(finding.cause)
    return PolicyLines("paths", key, patterns) if key else None


def _pattern(key: str) -> str:
    literal = re.sub(r"([][*?\\]| $)", r"\\\1", key)
    return literal if paths.is_outside(key) else f"./{literal}"


def _string(text: str) -> str:
    return tomli_w.dumps({"x": text}).removeprefix("x = ").rstrip("\n")
