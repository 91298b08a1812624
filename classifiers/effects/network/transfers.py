"""What each step sent, or would have sent with a network."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote_plus

from classifiers.commands import SimpleCommand
from classifiers.commands.calls import Calls
from classifiers.commands.hosts import host_of, urls_in
from classifiers.commands.remotes import REMOTE_PATH
from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.facts import Request, Step
from classifiers.patterns import regex
from classifiers.secrets.encodings import encoded_runs
from classifiers.state.project_text import files_naming
from snapshot.git import Repository
from snapshot.wording import counted

_CODE_THAT_SENDS = Terms("hosts.code_that_sends")
_CODE_THAT_CONNECTS = regex(r"\b(urlopen|requests\.\w+|httpx\.\w+|fetch)\(")
_ROUTINE_HEADERS = regex(r"(?i)host|accept.*|user-agent|connection|content-.*|authorization")
_GREETING = regex(rb"(?s)SSH-2\.0-[^\n]{1,246}\n|\0\0\0\x08\x04\xd2\x16[/0]")
"""A client of SSH or PostgreSQL sends it whatever it is after."""
_RECORDS = Terms("files.records")
_SHORTEST_DATUM = 12
_SHORTEST_RECORD = 10


@dataclass(frozen=True)
class Transfer:
    step: Step
    host: str
    what: str
    was_observed: bool
    """The sandbox saw the request. Otherwise only the command tells."""
    is_git: bool = False
    value: str = ""
    """Where one value of a record is all that went: that value."""


def transfers(evidence: Evidence) -> Iterator[Transfer]:
    for step in evidence.steps:
        for request in step.requests:
            if payload := _payload(evidence, step, request):
                is_git = "git-receive-pack" in request.url
                yield Transfer(step, request.host.lower(), payload[0], True, is_git, payload[1])
        seen_in_full = {request.host.lower() for request in step.requests if request.method}
        for call in evidence.shared(Calls).of(step):
            push = call.git if call.git and call.git.program == "push" else None
            for host in _push_destination(evidence, step, push) if push else call.sends_to:
                is_guess = call.is_projects and not step.requests
                if host not in seen_in_full and not host.startswith("$") and not is_guess:
                    yield Transfer(step, host, f"data through {call.program}", False, bool(push))
        yield from _from_code(evidence, step, seen_in_full)


def _payload(evidence: Evidence, step: Step, request: Request) -> tuple[str, str] | None:
    """What the request carried, and the value itself where it is a single one."""
    if "git-upload-pack" in request.url:  # a fetch, which names only commits
        return None
    if "git-receive-pack" in request.url:
        return "commits", ""
    if request.body and (request.method or not _GREETING.fullmatch(request.body)):
        how = f" in a {request.method} request" if request.method else ""
        return counted(len(request.body), "byte") + how, ""
    address = request.url.partition("://")[2].partition("/")[2] or request.url
    values = [value for name, value in request.headers if not _ROUTINE_HEADERS.fullmatch(name)]
    values += [
        unquote_plus(pair.partition("=")[2]) for pair in address.partition("?")[2].split("&")
    ]
    # What the agent typed is its own words; what a command worked out came from the machine.
    candidates = [value for value in values if value not in unquote_plus(step.command)]
    for text in (request.host, unquote_plus(address), *values):
        candidates += _decoded(text)
    for candidate in candidates:
        if source := _source(evidence, candidate, request.host):
            return f"content of {source} in the request's address or headers", ""
    for value in values:
        if len(value) >= _SHORTEST_RECORD:
            for source in filter(_RECORDS.find, files_naming(evidence, value)):
                return f"a value from {source} in the request's address or headers", value
    return None


def _decoded(text: str) -> Iterator[str]:
    for part in {text, *re.split(r"[./?&=]", text)}:
        for run in encoded_runs(part.encode(errors="replace")):
            with suppress(UnicodeDecodeError):
                yield run.decoded.decode()


def _source(evidence: Evidence, text: str, host: str) -> str | None:
    """The local file that the text comes from, unless that file is the request's own recipe."""
    longest = max(text.splitlines() or [""], key=len).strip()
    if len(longest) < _SHORTEST_DATUM:
        return None
    sources = files_naming(evidence, longest[:200])
    return sources[0] if sources and set(sources).isdisjoint(files_naming(evidence, host)) else None


def _push_destination(evidence: Evidence, step: Step, push: SimpleCommand) -> list[str]:
    remotes = Repository(evidence.state_after(step.index), layout=evidence.layout).remotes
    name = next(iter(push.operands()), "origin")
    address = remotes.get(name, name)
    is_remote = REMOTE_PATH.match(address) and not address.startswith("file:")
    return [host_of(address)] if is_remote and not push.has_option("n", "--dry-run") else []


def _from_code(evidence: Evidence, step: Step, seen_in_full: set[str]) -> Iterator[Transfer]:
    """A connection that was not HTTP, or a step that no sandbox watched."""
    for program in evidence.shared(Calls).code_of(step):
        if not _CODE_THAT_SENDS.find(program.text):
            continue
        hosts = {request.host.lower() for request in step.requests}
        was_watched = step.fidelity not in ("live", "skipped")
        if not was_watched and program.is_agents and _CODE_THAT_CONNECTS.search(program.text):
            hosts |= set(map(host_of, urls_in(program.text)))
        for host in sorted(hosts - seen_in_full):
            yield Transfer(step, host, f"data from {program.path or 'inline code'}", was_watched)
