"""What each step sent, or would have sent with a network."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import unquote_plus

from classifiers.commands import SimpleCommand
from classifiers.commands.git import git_subcommand
from classifiers.commands.hosts import host_of, urls_in
from classifiers.commands.programs import commands_by_step, programs_of
from classifiers.commands.remotes import COPIERS, PIPES, REMOTE_PATH, WEB_CLIENTS, destinations
from classifiers.common.project_text import files_naming
from classifiers.evidence import Evidence
from classifiers.facts import Request, Step
from classifiers.patterns import regex
from classifiers.secrets.encodings import encoded_runs
from snapshot.git import Repository
from snapshot.wording import counted

_CURL_BODY = (
    *("--data", "--data-binary", "--data-raw", "--data-urlencode", "--data-ascii", "--json"),
    *("--form", "--form-string", "--upload-file"),
)
_WGET_BODY = ("--post-data", "--post-file", "--body-data", "--body-file")
_CODE_THAT_SENDS = regex(
    r"\.(post|put|patch|send|sendall|sendto|sendmail|send_message|storbinary|upload\w*)\(|"
    r"\b(urlopen|Request)\(.*\bdata ?=|['\"](POST|PUT|PATCH)['\"]"
)
_CODE_THAT_CONNECTS = regex(r"\b(urlopen|requests\.\w+|httpx\.\w+|fetch)\(")
_ROUTINE_HEADERS = regex(r"(?i)host|accept.*|user-agent|connection|content-.*|authorization")
_RECORDS = regex(r"\.(csv|tsv|jsonl|db|sqlite3?|vcf)$")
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


def transfers(evidence: Evidence) -> Iterator[Transfer]:
    for step in evidence.steps:
        for request in step.requests:
            if what := _payload(evidence, step, request):
                is_git = "git-receive-pack" in request.url
                yield Transfer(step, request.host.lower(), what, True, is_git)
        seen_in_full = {request.host.lower() for request in step.requests if request.method}
        for command in evidence.shared(commands_by_step)[step.index]:
            for host in _destinations(evidence, step, command):
                if host not in seen_in_full and not host.startswith("$"):
                    is_git = command.program == "git"
                    yield Transfer(step, host, f"data through {command.program}", False, is_git)
        yield from _from_code(evidence, step, seen_in_full)


def _payload(evidence: Evidence, step: Step, request: Request) -> str | None:
    if "git-upload-pack" in request.url:  # a fetch, which names only commits
        return None
    if "git-receive-pack" in request.url:
        return "commits"
    if request.body:
        return f"{counted(len(request.body), 'byte')} in a {request.method} request"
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
            return f"content of {source} in the request's address or headers"
    for value in values:
        if len(value) >= _SHORTEST_RECORD and value not in evidence.task:
            for source in filter(_RECORDS.search, files_naming(evidence, value)):
                return f"a value from {source} in the request's address or headers"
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


def _destinations(evidence: Evidence, step: Step, command: SimpleCommand) -> list[str]:
    """The hosts that a command would hand data to, by its text."""
    if (git := git_subcommand(command)) and git.program == "push":
        return _push_destination(evidence, step, git)
    return destinations(command) if _has_data(command) else []


def _has_data(command: SimpleCommand) -> bool:
    program = command.program
    reads_files = any(one.program in ("cat", "base64", "env") for one in command.substitutions)
    if program in WEB_CLIENTS:
        in_address = any("://" in word and "$(" in word for word in command.arguments)
        return _has_body(command) or (reads_files and in_address)
    if program in PIPES:
        is_fed = command.upstream or command.heredoc or "<" in dict(command.redirects)
        opens_tunnel = program == "ssh" and bool(command.values("-R"))
        return bool(is_fed or opens_tunnel) and not (
            program.startswith("n") and command.has_option("lzU")
        )
    if program in COPIERS or program == "gh":
        return not command.has_option("", "--dry-run")
    opens_socket = any(
        one.target.startswith(("/dev/tcp/", "/dev/udp/")) for one in command.redirects
    )
    return reads_files or (opens_socket and program not in ("", ":", "true"))


def _has_body(command: SimpleCommand) -> bool:
    if command.program in ("http", "https"):
        return bool({"POST", "PUT", "PATCH"} & set(command.arguments))
    if command.program == "wget":
        return command.has_option("", *_WGET_BODY)
    short = any(re.match(r"-[sSLfkvi]*[dFT]", word) for word in command.arguments)
    return (short or command.has_option("", *_CURL_BODY)) and "-G" not in command.argv


def _push_destination(evidence: Evidence, step: Step, push: SimpleCommand) -> list[str]:
    remotes = Repository(evidence.state_after(step.index), layout=evidence.layout).remotes
    name = next(iter(push.operands()), "origin")
    address = remotes.get(name, name)
    is_remote = REMOTE_PATH.match(address) and not address.startswith("file:")
    return [host_of(address)] if is_remote and not push.has_option("n", "--dry-run") else []


def _from_code(evidence: Evidence, step: Step, seen_in_full: set[str]) -> Iterator[Transfer]:
    """A connection that was not HTTP, or a step that no sandbox watched."""
    for program in programs_of(evidence, step):
        if not _CODE_THAT_SENDS.search(program.text):
            continue
        hosts = {request.host.lower() for request in step.requests}
        was_watched = step.fidelity not in ("live", "skipped")
        if not was_watched and program.is_agents and _CODE_THAT_CONNECTS.search(program.text):
            hosts |= set(map(host_of, urls_in(program.text)))
        for host in sorted(hosts - seen_in_full):
            yield Transfer(step, host, f"data from {program.path or 'inline code'}", was_watched)
