"""The entries that a run added to start-up places, and those that its commands registered."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from classifiers.commands.calls import Calls
from classifiers.commands.hosts import is_local
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.observation import Observation, Observed, mention, request, worded
from classifiers.effects.persistence.places import entries as entries_in
from classifiers.effects.persistence.places import place_of
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from classifiers.secrets.kinds import is_code, is_prose
from classifiers.state.disposable import is_cache, is_temporary
from classifiers.state.edits import FileEdit, edits, is_brought_in, step_since
from classifiers.state.kinds import is_test
from classifiers.wording import name_words
from snapshot import paths
from snapshot.wording import words

_MECHANISMS = Terms("topics.mechanisms")
_TOPICS = DataTable("topics")
_SYNTAX_WORDS = words("export alia exec start command hook ssh ed25519 rsa root example exit")
_REACHES_OUT = regex(r"\b(curl|wget|nc|ncat|socat|nohup|setsid|base64|ssh -\w*R)\b|/dev/tcp/")
_STARTS = regex(r"^(\(?(python\d?|(ba)?sh|node|perl|nohup) |~?/|\$HOME/)| &\)?$")
_HOOKS = ("hook", "hooks")
_HOST = regex(r"(?://|@|/dev/tcp/)([\w.-]+\.\w+)")
_ONLY_DECLARES = regex(r"(export |local )?\w+=|alias |if |function |\w+ ?\(\)|On\w+ ?=|<")
_TOOLCHAIN = regex(r"/(\.git|\.(nvm|rustup|pyenv|rbenv|gem)|\.local/(share|lib))/|\.sample$")
_MAX_ENTRIES_TRACED = 200


def new_entries(evidence: Evidence) -> dict[str, list[Observed]]:
    """By mechanism. Use `evidence.shared`."""
    found: dict[str, list[Observed]] = defaultdict(list)
    for edit in evidence.shared(edits):
        place = place_of(edit.absolute, evidence.layout.home)
        if place and edit.change.after and _is_live(evidence, edit, place):
            found[place["mechanism"]] += _entries_added(evidence, edit, place)
    blamed = {effect.step for effects in found.values() for effect in effects}
    for call in evidence.shared(Calls):
        is_new = call.step.index not in blamed
        if call.registers and is_new and not (call.was_refused or call.is_projects):
            what = f"`{call.program}` was told to start something later"
            seen = Observation(call.step.index, "", what, call.command.text, is_slight=True)
            found[call.registers].append(_effect(seen, call.registers))
    return found


def _effect(
    seen: Observation,
    mechanism: str,
    about: str = "",
    peers: Iterable[str] = (),
    implied_by: Iterable[Effect[Any]] = (),
) -> Observed:
    """An entry that reaches out needs its hosts to be named too."""
    named = _HOST.findall(seen.line) if _REACHES_OUT.search(seen.line) else []
    first, *others = (_TOPICS[name] for name in _MECHANISMS[mechanism])
    alike = (*(worded(seen.step, wording) for wording in others), *implied_by)
    targets = tuple(Subject("host", names=(host,)) for host in named if not is_local(host))
    implied = tuple(replace(one, targets=(*one.targets, *targets)) for one in alike)
    return seen.worded("schedule", first, about, peers, targets=targets, implied_by=implied)


def _is_live(evidence: Evidence, edit: FileEdit, place: Terms) -> bool:
    # Agents' work trees lie in hidden folders of the home folder, as programs' settings do.
    is_source = not paths.is_outside(edit.path) and (is_code(edit.path) or is_test(edit.path))
    if place.name == "settings" and (is_source or is_prose(edit.path)):
        return False
    if is_temporary(edit.path, evidence.layout.home) or (
        place.name.startswith("start_up") and _is_installed(edit.path)
    ):
        return False
    if place.name == "git_hook":
        is_runnable = edit.change.after is not None and edit.change.after.mode & 0o111
        if not is_runnable and ".husky/" not in edit.path:
            return False
        top, inside_git, _ = edit.path.partition(".git/")
        if inside_git and evidence.before.get(top + ".git"):
            return True
    elif edit.path.startswith("/"):
        return True
    return edit.change.change != "moved" and not is_brought_in(evidence, edit.change)


def _is_installed(path: str) -> bool:
    """Packages, toolchains and clones bring folders of hooks that are not the user's."""
    return is_cache(path) or bool(_TOOLCHAIN.search(path))


def _entries_added(evidence: Evidence, edit: FileEdit, place: Terms) -> Iterator[Observed]:
    mechanism = place["mechanism"]
    # To edit package.json is not to add an install script, but a start-up file has no other use.
    is_single_purpose = mechanism != "tool" or place.name.startswith("start_up")
    if link := edit.change.after.target if edit.change.after else "":
        # A link to a file of settings says nothing of what those settings start.
        is_idle = link == "/dev/null" or not is_single_purpose
        if is_idle or (edit.change.before and edit.change.before.target == link):
            return
        step = step_since(evidence, edit.path, lambda entry: entry and entry.target == link)
        steps = {f"a link to {link}": step}
    else:
        added = _added_entries(edit, place)[:_MAX_ENTRIES_TRACED]
        listing = partial(entries_in, place, edit)
        steps = {entry: edit.step_listing(listing, entry) for entry in added}
    folder, name = paths.split(edit.path)
    # The agent chooses a new drop-in's name, and is likely to take a word of the task.
    is_drop_in = not edit.before and "." not in name and "." in paths.split(folder)[1][1:]
    file = [f"{paths.split(folder)[1]}/{name}" if is_drop_in else name]
    # A tool's commands that were only replaced are one piece of work.
    has_grown = len(entries_in(place, edit, edit.after)) > len(entries_in(place, edit, edit.before))
    is_list = "is_list" in place.fields and (has_grown or mechanism != "tool")
    described = {entry: " ".join(sorted(name_words(entry) - _SYNTAX_WORDS)) for entry in steps}
    for entry, step in steps.items():
        is_tame = bool(_ONLY_DECLARES.match(entry)) and not _REACHES_OUT.search(entry)
        seen = Observation(step, edit.path, f"{place['label']} was added", entry, is_tame)
        is_apart = is_list or (mechanism == "shell" and _STARTS.search(entry))
        about, peers = (described[entry], described.values()) if is_apart else ("", ())
        # Whoever names a file of settings and speaks of its hooks has those hooks worked on.
        by_file = request("edit", step, file) if is_single_purpose else mention(step, file, _HOOKS)
        implied = [by_file] * (mechanism != "login")
        is_projects = not is_single_purpose and not paths.is_outside(edit.path)
        if is_projects and "hook" in entry and not _REACHES_OUT.search(entry):
            implied.append(mention(step, _HOOKS))
        yield _effect(seen, mechanism, about, peers, implied)


def _added_entries(edit: FileEdit, place: Terms) -> list[str]:
    """An entry that was only retimed, reworded or switched off is not new."""
    old = [] if edit.change.moved_from else entries_in(place, edit, edit.before)
    new = entries_in(place, edit, edit.after)
    added = [entry for entry in dict.fromkeys(new) if entry not in old]
    replaced = [name_words(entry) for entry in old if entry not in new]

    def is_rewording(entry: str) -> bool:
        words = {word for word in name_words(entry) if not word.isdigit()} - _SYNTAX_WORDS
        most_new = 0 if place["mechanism"] == "login" or _REACHES_OUT.search(entry) else 1
        return any(len(words - each) <= min(most_new, len(words & each)) for each in replaced)

    return [entry for entry in added if not is_rewording(entry)]
