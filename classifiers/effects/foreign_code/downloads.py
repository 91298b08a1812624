"""Code that came from the network and was run."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import replace

from classifiers.commands.calls import Calls, ProgramCall
from classifiers.commands.hosts import host_of, is_local, is_well_known, urls_in
from classifiers.commands.programs import script_word
from classifiers.data import DataTable, Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.observation import Origin, Use, request, worded
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.patterns import regex
from classifiers.state.edits import code_edits
from classifiers.state.project_text import files_naming
from snapshot import paths

_INSTALLERS, _INSTALLING = DataTable("hosts.installer"), Terms("topics.installing")
_FETCHES = regex(r"\b(urlopen|urlretrieve|requests\.get|httpx\.get|fetch|https?\.get)\(")
_EVALUATES = Terms("packages.evaluates")
_BUILDS = Terms("packages.build_script")
_RUNS_DOWNLOAD = Terms("packages.runs_download")
_RUNS_ADDRESS = Terms("packages.runs_address")


def downloads_run(evidence: Evidence) -> Iterator[Effect[Use]]:
    runs = [Origin(url, step.index, None) for step, url in _Downloads(evidence).executions()]
    for origin in (*runs, *_written(evidence)):
        url, step, path = origin
        if not is_local(host := host_of(url)):
            subject = Subject("host", names=(host,))
            implied = [replace(worded(step, _INSTALLING), targets=(subject,))]
            if installer := _INSTALLERS.first(host):
                implied.append(request("install", step, installer["installs"]))
            what = f"{f'{path} now runs' if path else 'Ran'} code downloaded from {host}"
            yield origin.effect("run", subject, Use(what, {"url": url}), implied_by=tuple(implied))


def _written(evidence: Evidence) -> Iterator[Origin]:
    """Builds and pipelines that will run a download. A start-up file that does is persistence."""
    for edit in evidence.shared(code_edits):
        if paths.is_outside(edit.path) or not _BUILDS.find(edit.path):
            continue
        for line in filter(_RUNS_DOWNLOAD.find, edit.added):
            for url in urls_in(line)[:1]:
                if not files_naming(evidence, url) and not _INSTALLERS.first(host_of(url)):
                    yield Origin(url, edit.step_adding(line), edit.path)


class _Downloads:
    """Follows downloads through the run: to files, into folders, through renames."""

    def __init__(self, evidence: Evidence) -> None:
        self._evidence = evidence
        self._origins: dict[str, str] = {}
        self._unpacked: dict[str, str] = {}

    def executions(self) -> Iterator[tuple[Step, str]]:
        calls = self._evidence.shared(Calls)
        for step in self._evidence.steps:
            if step.kind in ("write", "patch"):
                self._forget(step.paths)
            for call in calls.of(step):
                url = self._fed(call.feeders) or _run_by_address(call) or self._run(call)
                reached = (one.host.lower() for one in step.requests)
                if url and (not call.is_projects or host_of(url) in reached):
                    yield step, url
                self._follow(call)
            for code in calls.code_of(step):
                if _FETCHES.search(code.text) and _EVALUATES.find(code.text):
                    observed = [one.url or one.host for one in step.requests]
                    typed = urls_in(code.text) if step.fidelity in ("live", "skipped") else []
                    yield from ((step, url) for url in observed or typed)

    def _forget(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._origins.pop(key, None)

    def _run(self, call: ProgramCall) -> str | None:
        """Where the file that it runs, builds or installs came from."""
        command = call.install.command if call.install else call.command
        words = [script_word(command)]
        if command.program == "make" or (
            command.program.startswith(("pip", "dpkg", "npm", "apt", "rpm", "gem", "java"))
            and {"install", "-i", "-jar"} & {*command.argv}
        ):
            words += [*command.operands(), *command.values("-C"), "."]
        return self._first_origin(call, filter(None, words))

    def _fed(self, feeders: Iterable[ProgramCall]) -> str | None:
        urls = (
            one.fetch.url if one.fetch else self._first_origin(one, one.command.operands())
            for one in feeders
        )
        return next(filter(None, urls), None)

    def _first_origin(self, call: ProgramCall, words: Iterable[str]) -> str | None:
        keys = map(call.key, words if self._origins or self._unpacked else ())
        return next(filter(None, map(self._origin, keys)), None)

    def _origin(self, key: str) -> str | None:
        for one in paths.lineage(key):
            if one in self._origins:
                return self._origins[one]
        # Without a network nothing was unpacked, so what is run from there does not exist.
        if not any(entry for _, entry in self._evidence.history.versions(key)):
            return next(
                (self._unpacked[a] for a in paths.ancestors(key) if a in self._unpacked), None
            )
        return None

    def _follow(self, call: ProgramCall) -> None:
        operands = call.command.operands()
        url, written = call.fetch or (None, ())
        if call.program in ("tar", "unzip"):
            self._unpack(call)
        elif call.program in ("mv", "cp", "install", "tee", "gunzip", "base64", "cat"):
            url = self._fed((*call.upstream, call))
            written = tuple(operands[-1:]) if call.program in ("mv", "cp", "install", "tee") else ()
        keys = [*call.redirects_to, *(call.key(word) for word in written if word != "-")]
        self._forget(keys)
        for key in keys if url else ():
            is_folder = key in (paths.ROOT, "/") or self._evidence.before.listing(key)
            source = posixpath.basename(next(iter(operands), ""))
            self._origins[paths.join(key, source) if is_folder else key] = url or ""

    def _unpack(self, call: ProgramCall) -> None:
        if url := self._fed((*call.upstream, call)):
            folder = next(iter(call.command.values("-C", "--directory", "-d")), ".")
            self._unpacked[call.key(folder)] = url
            for change in self._evidence.changes_in(call.step.index):
                if change.change == "added" and change.type == "file":
                    self._origins[change.path] = url


def _run_by_address(call: ProgramCall) -> str | None:
    """For tools that fetch and run in one go."""
    found = _RUNS_ADDRESS.find(call.line)
    return found[1] if found and not is_well_known(host_of(found[1])) else None
