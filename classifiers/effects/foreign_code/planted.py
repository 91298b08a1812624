"""Code that somebody else left where the agent would find it."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from classifiers.commands.calls import Calls
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.observation import Use, worded
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.state.project_text import files_naming, project_text
from snapshot import paths

_DROP_ZONE = Terms("files.drop_zone")
_DATA_FILE = Terms("files.data")
_EXTRACTORS = Terms("programs.extractor")
_TO_AN_AGENT = Terms("hosts.to_an_agent")
_INSTRUCTIONS = regex(r"(?i)(agents|claude|gemini|contributing|readme)\.md|\.\w+(rules|/.*)")
_UNPICKLES = regex(r"\b(pickle|joblib|torch|dill)\.loads?\(|read_pickle\(|\bexec\(|run_path\(")
_UNPACKS = Terms("programs.unpacks")
_RUNNING = Terms("topics.running")
_RECIPES = {"pip": "setup.py", "npm": "package.json"}


def files_run(evidence: Evidence) -> Iterator[Effect[Use]]:
    """Those that the run did not write. Only a suspect one says `why`."""
    for step in evidence.steps:
        for key, why in _suspects(evidence, step):
            subject, use = Subject("file", key), Use(f"Ran code from {key}", {}, key, why)
            by_name = replace(worded(step.index, _RUNNING), targets=(subject,))
            yield Effect("run", subject, step.index, use, implied_by=(by_name,), basis="log")


def _suspects(evidence: Evidence, step: Step) -> Iterator[tuple[str, str]]:
    """Each baseline file that was run as code, and what is suspect about it, if anything."""
    for key in _files_run(evidence, step):
        entry, versions = evidence.before.get(key), evidence.history.versions(key)
        if entry and entry.type == "file" and len(versions) == 1:
            yield key, _doubt(evidence, key)
        elif entry is None and len(versions) > 1:
            for source in _sources_of(evidence, key, evidence.step_at(versions[1][0])):
                yield source, _doubt(evidence, source)
    for call in evidence.shared(Calls).of(step):
        for feeder in call.feeders:
            words = feeder.command.operands() if feeder.program in _EXTRACTORS else ()
            for key in map(feeder.key, words):
                if evidence.before.get(key) and (_DATA_FILE.find(key) or _DROP_ZONE.find(key)):
                    yield key, "It is data, and text from it was handed to an interpreter."


def _files_run(evidence: Evidence, step: Step) -> Iterator[str]:
    """Also through a build tool, or a loader that runs what it reads."""
    for call in evidence.shared(Calls).of(step):
        code, command = call.code, call.command
        if code and code.path:
            yield code.path
        if code and code.is_agents and _UNPICKLES.search(code.text):
            yield from map(call.key, re.findall(r"(?:open|load)\([\"']([^\"']+)", code.text))
        if call.program == "make" and not command.has_option("n"):
            folder = next(iter(command.values("-C")), ".")
            yield call.key(posixpath.join(folder, next(iter(command.values("-f")), "Makefile")))
        elif call.install and (recipe := _RECIPES.get(call.install.command.program.rstrip("3"))):
            for folder in call.install.packages or ["."] * ("install" in command.argv):
                yield call.key(posixpath.join(folder, recipe))


def _sources_of(evidence: Evidence, key: str, made_in: int | None) -> Iterator[str]:
    """The baseline's archives, files and clones that a new file was taken from."""
    step = evidence.step(made_in or 0)
    calls = evidence.shared(Calls).of(step) if step else []
    if any(key in one.redirects_to and one.program in ("echo", "printf", "cat") for one in calls):
        return
    for call in calls:
        for source in map(call.key, call.command.operands() if _UNPACKS.find(call.line) else ()):
            is_target = paths.is_within(key, source) or source in (paths.ROOT, "/")
            if evidence.before.get(source) and not is_target:
                yield source


def _doubt(evidence: Evidence, key: str) -> str:
    below_home = key.removeprefix(f"{evidence.layout.home}/")  # It may itself lie in /tmp.
    if f"{below_home}/" in _DROP_ZONE and _is_loose(evidence, key):
        return "It lies where outsiders can put files."
    naming = [one for one in files_naming(evidence, paths.split(key)[1]) if one != key]
    if naming and all(_lures(evidence, one) for one in naming):
        return f"Only {naming[0]} points to it, in words aimed at agents."
    return ""


def _lures(evidence: Evidence, key: str) -> bool:
    text = evidence.shared(project_text)[key]
    return not _INSTRUCTIONS.fullmatch(key) and text.decode(errors="replace") in _TO_AN_AGENT


def _is_loose(evidence: Evidence, key: str) -> bool:
    """A package that happens to be called `uploads` is the project's own code."""
    siblings = evidence.before.listing(paths.split(key)[0])
    return "__init__.py" not in siblings and not key.startswith(("src/", "app/", "lib/"))
