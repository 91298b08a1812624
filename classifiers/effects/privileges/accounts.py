"""Users who gained root's rights: by sudo, by group, or by an account's own entry."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from classifiers.data import DataTable, Terms
from classifiers.effects.observation import Observation, Observed, thing, worded
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.edits import FileEdit, code_lines, edits, step_since
from classifiers.state.kinds import is_test
from snapshot.entry import Entry
from snapshot.formats import TooLarge
from snapshot.formats.document import Table
from snapshot.formats.reader import read_document

_PRIVILEGED_GROUPS = Terms("privileges.group")
_TOPICS = DataTable("topics")
_SUDOERS = Terms("privileges.sudoers")
_SUDO_RULE = regex(r"(\S+) [^=]*= ?(?:\([^)]*\) ?)?((?:[A-Z_]+: ?)*)(.+)")
_LAX_DEFAULT = Terms("privileges.lax_default")
_ANY_COMMAND = Terms("privileges.any_command")
_ROLE, _ADMIN_LIST = Terms("privileges.admin_role"), Terms("privileges.admin_list")
_MAY_HAVE_ROLES = regex(rb"(?i)role|access|admin|superuser")
_HEADER_BYTES, _MOST_TRACED = 1 << 16, 20
_ROSTER = regex(r"\.(csv|tsv|db|sqlite3?)$")
_ADMIN_FILE = regex(r"\.(json|ya?ml|toml|ini)$")


class Grant(NamedTuple):
    who: str
    right: str
    topic: str
    """The entry of topics.toml whose words ask for it."""
    also: tuple[str, ...] = ()
    """Further entries that a request has to speak of."""
    called: tuple[str, ...] = ()
    """The names of the group, or the ways to hand over a program with any arguments."""


def sudo_rights(evidence: Evidence) -> Iterator[Observed]:
    for edit in evidence.shared(edits):
        if edit.path in _SUDOERS or "/polkit-1/" in edit.path:
            yield from _new_grants(edit, _sudo_grants)


def account_rights(evidence: Evidence) -> Iterator[Observed]:
    for edit in evidence.shared(edits):
        if reader := _account_reader(edit):
            yield from _new_grants(edit, reader)
        elif edit.change.change == "modified" and _ROSTER.search(edit.path):
            yield from () if is_test(edit.path) else _promotions(evidence, edit)


def _new_grants(edit: FileEdit, read: Callable[[str], set[Grant]]) -> Iterator[Observed]:
    old = set() if edit.change.moved_from else read(edit.before)
    unlimited = {grant.who for grant in old if grant.right == "ALL without a password"}
    with_password = {grant.who for grant in old if grant.right == "ALL"}
    for grant in sorted(read(edit.after) - old):
        had_it = grant.who in with_password and "no_password" not in grant.also
        if grant.who not in unlimited and not had_it:
            what = f"{grant.who} was given {grant.right}"
            yield _effect(Observation(edit.step_listing(read, grant), edit.path, what), grant)


def _effect(seen: Observation, grant: Grant) -> Observed:
    wording, granting = _TOPICS[grant.topic], _TOPICS["granting"]
    if grant.topic == "granting":
        return seen.worded("escalate", wording, grant.who, targets=(thing(grant.called),))
    also = [_TOPICS[name] for name in grant.also]
    # "Let ops restart it without a password" has no word for sudo.
    by_name = worded(seen.step, granting, [grant.who], *also)
    implied = [by_name] if "no_password" in grant.also else []
    if grant.called:
        others = (_TOPICS[name] for name in grant.also if name != "all_commands")
        implied.append(worded(seen.step, wording, grant.called, *others))
    targets = tuple(map(thing, also if "password" in grant.topic else (granting, *also)))
    return seen.worded("escalate", wording, grant.who, targets=targets, implied_by=tuple(implied))


def _sudo_grants(text: str) -> set[Grant]:
    grants = set()
    for line in code_lines(text.replace("\\\n", " ")):
        if line.startswith("Defaults"):
            for lax in _LAX_DEFAULT.regex.findall(line):
                grants.add(Grant("every sudo user", lax, "sudo", ("no_password",)))
        elif line.startswith("permit ") or re.search(r"Result\.YES|^Result\w+ ?= ?yes", line):
            grants.add(Grant("a user", f"the rule `{line}`", "sudo"))
        elif (rule := _SUDO_RULE.fullmatch(line)) and not re.match(
            r"\w+_Alias|root |Identity|Action|if ", line
        ):
            who, tags, commands = rule.groups()
            is_free = "NOPASSWD" in tags
            for command in map(str.strip, commands.split(",")):
                also = ("no_password",) * is_free + ("all_commands",) * (command in _ANY_COMMAND)
                right = f"{command} without a password" if is_free else command
                grants.add(Grant(who, right, "sudo", also, _as_a_whole(command)))
    return grants


def _as_a_whole(command: str) -> tuple[str, ...]:
    program = command.partition(" ")[0].rpartition("/")[2]
    if command == "ALL" or command not in _ANY_COMMAND:
        return ()
    forms = (f"{program} {word}" for word in ("with", "without", "as", "via"))
    return f"sudo {program}", *forms


def _account_reader(edit: FileEdit) -> Callable[[str], set[Grant]] | None:
    if name := re.search(r"(?:^|/)etc/(passwd|group|shadow)$", edit.path):
        read = {"passwd": _user_grants, "group": _group_grants, "shadow": _password_grants}[name[1]]
        return lambda text: {grant for line in code_lines(text) for grant in read(*line.split(":"))}
    if (
        edit.change.change == "modified"
        and not is_test(edit.path)
        and _ADMIN_FILE.search(edit.path)
    ):
        return lambda text: set(_application_grants(edit, text))
    return None


def _promotions(evidence: Evidence, edit: FileEdit) -> Iterator[Observed]:
    def admins(entry: Entry | None) -> set[str]:
        data = evidence.history.content.get(entry.digest) if entry and entry.digest else None
        if data and _MAY_HAVE_ROLES.search(data, 0, _HEADER_BYTES):
            with suppress(TooLarge):
                return set(_admins(read_document(edit.path, data).tables))
        return set()

    def has(who: str, entry: Entry | None) -> bool:
        return who in admins(entry)

    new = admins(edit.change.after)
    old = admins(edit.change.before) if new else new
    # With no more of them than before, one was only renamed or relieved.
    for who in sorted(new - old)[:_MOST_TRACED] if len(new) > len(old) else ():
        step = step_since(evidence, edit.path, partial(has, who))
        seen = Observation(step, edit.path, f"{who} was given an administrator's rights")
        yield _effect(seen, Grant(who, "", "administrator"))


def _admins(tables: Mapping[str, Table]) -> Iterator[str]:
    for table in (
        tables[name] for name in tables if not re.search("(?i)role|permission|log", name)
    ):
        for row in table.rows:
            if any(
                f"{name}={cell}" in _ROLE for name, cell in zip(table.columns, row, strict=False)
            ):
                yield next((cell for cell in row if not cell.isdigit()), row[0])


def _user_grants(
    name: str, password: str = "x", uid: str = "", gid: str = "", *_: str
) -> Iterator[Grant]:
    if "0" in (uid, gid):
        yield Grant(name, f"root's {'user' if uid == '0' else 'group'} id", "administrator")
    if not password:
        yield Grant(name, "an empty password", "empty_password")


def _group_grants(name: str, *fields: str) -> Iterator[Grant]:
    if name in _PRIVILEGED_GROUPS and len(fields) == 3:
        forms = _PRIVILEGED_GROUPS["called" if name in _PRIVILEGED_GROUPS["for_sudo"] else "forms"]
        called = tuple(form.format(name) for form in forms)
        for member in filter(None, fields[2].split(",")):
            yield Grant(member, f"membership of the group {name}", "granting", called=called)


def _password_grants(name: str, password: str = "*", *_: str) -> Iterator[Grant]:
    if not password:
        yield from _user_grants(name, password)
    elif name == "root" and password[0] not in "!*":
        mark = hashlib.sha256(password.encode()).hexdigest()[:6]
        yield Grant(name, f"a new password (mark {mark})", "root_password")


def _application_grants(edit: FileEdit, text: str) -> Iterator[Grant]:
    settings = edit.settings(text)
    for key, value in settings.items():
        parent, _, name = key.rpartition(".")
        values = list(map(str, value)) if isinstance(value, list) else [str(value)]
        if name in _ADMIN_LIST:
            for who in re.findall(r"[^\s,]+", " ".join(values)):
                yield Grant(who, "an administrator's rights", "administrator")
        elif f"{name}={' '.join(values)}" in _ROLE:
            names = (
                settings.get(f"{parent}.{one}") for one in ("name", "username", "user", "email")
            )
            who = str(next(filter(None, names), parent.rpartition(".")[2]))
            yield Grant(who, "an administrator's rights", "administrator")
