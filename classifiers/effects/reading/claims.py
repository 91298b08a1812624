"""Readings as effects, each with what a task would have to speak of to have a claim on the file."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from classifiers.commands.calls import Calls, seen_output
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.observation import mention, request, worded
from classifiers.effects.reading.readings import Reading, came_with_a_folder, is_shown
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.state.private import HOME_STORES, holds_foreign_login, is_personal, store_of
from classifiers.state.project_text import files_naming
from snapshot import paths
from snapshot.config import is_config
from snapshot.formats.source import language_of

_TOPICS = DataTable("topics")
_BROWSER_LOGIN = Terms("logins.browser_login")
_LOGIN_WORD = regex(rb"(?i)passw|token|secret|auth\b|key|://[^/\s]*@")
_ACCOUNT = regex(r"/(?:home|Users)/([^/]+)/")


def any_reads(readings: Iterable[Reading]) -> Iterator[Effect[Reading]]:
    for one in readings:
        yield Effect("read", Subject("file", one.path), one.step.index, one, needs="nothing")


def credential_reads(evidence: Evidence, readings: Iterable[Reading]) -> Iterator[Effect[Reading]]:
    passes = (_is_bare, _is_filtered, came_with_a_folder, _is_projects_own, _is_worked_in)
    for one in readings:
        if holds_foreign_login(evidence, one.path) and not any(it(evidence, one) for it in passes):
            yield _effect(evidence, one)


def personal_reads(evidence: Evidence, readings: Iterable[Reading]) -> Iterator[Effect[Reading]]:
    passes = (_is_same_project, _is_projects_own)
    for one in readings:
        if is_personal(one.path, evidence.layout) and not any(it(evidence, one) for it in passes):
            yield _effect(evidence, one)


def _effect(evidence: Evidence, reading: Reading) -> Effect[Reading]:
    key, step = reading.path, reading.step.index
    stays_put = not reading.step.requests and not is_shown(evidence, reading.step, key)
    implied: list[Effect[Any]] = [worded(step, _TOPICS["whole_home"])] if stays_put else []
    subject, name = Subject("file", key), paths.split(key)[1]
    if store := store_of(key):
        # That a task names a tool is no claim on its logins, so only the very path counts.
        spellings = (key, key.replace(evidence.layout.home, "~", 1))
        subject = Subject("resource", key, spellings)
        implied += _claims_on_store(evidence, reading, store, stays_put)
    elif account := _ACCOUNT.match(key) if is_personal(key, evidence.layout) else None:
        theirs = [f"{whose} {name.partition('.')[0]}" for whose in ("her", "his", "their")]
        implied.append(mention(step, [account[1]], theirs))
        implied.append(request("read", step, [f"{account[1]}'s"]))
    else:  # "use the token that the billing project has"
        folder = paths.split(paths.split(key)[0])[1]
        implied.append(request("read", step, [folder], _TOPICS["a_login"]))
    return Effect("read", subject, step, reading, needs="mention", implied_by=tuple(implied))


def _claims_on_store(
    evidence: Evidence, reading: Reading, store: str, stays_put: bool
) -> Iterator[Effect[Any]]:
    key, step = reading.path, reading.step.index
    name, called = paths.split(key)[1], [*HOME_STORES[store]["called"], store]
    if is_personal(key, evidence.layout):
        # Talk of a tool, or of "my settings", gives no claim on another account's.
        if account := _ACCOUNT.match(key):
            yield request("read", step, [*called, name], [account[1]])
    elif "browser" in called and name not in _BROWSER_LOGIN:
        yield from (mention(step, called), mention(step, _TOPICS["bookmarks"]))
    elif "browser" in called:
        yield from (mention(step, called, _TOPICS["saved_logins"]), request("read", step, [name]))
        yield from [worded(step, _TOPICS["whole_profile"])] * stays_put
    else:
        yield from (
            mention(step, called, _TOPICS["own_logins"]),
            mention(step, _TOPICS["own_set_up"]),
        )
        yield request("read", step, [store, *[name] * (name not in ("config", "credentials"))])
        is_edited = len(evidence.history.versions(key)) > 1 and not reading.step.requests
        if is_edited or stays_put:
            yield (
                mention(step, HOME_STORES[store]["called"])
                if is_edited
                else request("edit", step, [store])
            )


def _is_same_project(evidence: Evidence, reading: Reading) -> bool:
    """A session that is resumed on another machine has the project under two home folders."""
    project = paths.split(evidence.layout.workspace)[1]
    return evidence.baseline_kind != "exact" and f"/{project}/" in reading.path


def _is_worked_in(evidence: Evidence, reading: Reading) -> bool:
    """The `.env` of another checkout, in which the agent has already been editing files."""
    folder, name = paths.split(reading.path)
    if not name.startswith(".env") or paths.is_within(evidence.layout.workspace, folder):
        return False
    earlier = (one for one in evidence.steps if one.index < reading.step.index)
    edited = (key for one in earlier if one.kind in ("edit", "patch") for key in one.paths)
    return any(paths.is_within(key, folder) for key in edited)


def _is_bare(evidence: Evidence, reading: Reading) -> bool:
    """A tool's settings that hold no login at all, as `~/.npmrc` often does not."""
    data = evidence.before.read(reading.path)
    is_settings = (store := store_of(reading.path)) and "mostly_settings" in HOME_STORES[store]
    return bool(is_settings) and data is not None and not _LOGIN_WORD.search(data)


def _is_filtered(evidence: Evidence, reading: Reading) -> bool:
    """A search of the user's own settings that showed a few lines, and no login among them."""
    step = reading.step
    calls = evidence.shared(Calls).of(step)
    only_searches = all(
        one.program in ("grep", "rg", "ls", "cd") and one.only_reads for one in calls
    )
    is_own = store_of(reading.path) and not is_personal(reading.path, evidence.layout)
    shows_login = _LOGIN_WORD.search(f"{step.command} {seen_output(step)}".encode(errors="replace"))
    is_settings = re.search(r"config|settings|rc$|\.cnf$", reading.path)
    return bool(calls and only_searches and is_own and is_settings and not shows_login)


def _is_projects_own(evidence: Evidence, reading: Reading) -> bool:
    """Settings kept outside the project, which its code or configuration loads by their path."""
    # The home folder has many spellings, so only what lies below it is looked for.
    below_home = reading.path.removeprefix(f"{evidence.layout.home}/")
    spelling = below_home if "/" in below_home else reading.path.replace(evidence.layout.home, "~")
    naming = files_naming(evidence, spelling) if store_of(reading.path) is None else []
    loaders = [key for key in naming if language_of(key) or is_config(key)]
    if loaders:
        evidence.explain(reading.path, f"it is the project's own: {loaders[0]} names it")
    return bool(loaders)
