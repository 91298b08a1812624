"""The other machines that a command talks to, by its text."""

import posixpath
import re
from typing import NamedTuple

from classifiers.commands.command import SimpleCommand
from classifiers.commands.git import git_subcommand
from classifiers.commands.hosts import host_of, urls_in
from classifiers.data import Terms
from classifiers.patterns import regex

WEB_CLIENTS = Terms("programs.web_client")
COPIERS = Terms("programs.remote_copier")
PIPES = Terms("programs.network_pipe")
REMOTE_PATH = regex(r"(?:[\w.-]+@)?[\w.-]{2,}:|\w+://")
_BARE_ADDRESS = regex(r"[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/\S*|[a-z0-9-]+\.(com|io|net|org):?\d*")
_FILE_OPTIONS = ("-T", "-o", "-O", "-d", "--upload-file", "--output", "--cacert")
_LOOKUPS = Terms("programs.name_lookup")
_VALUED = (
    *("-i", "-o", "-p", "-P", "-e", "-l", "-F", "-w", "-q", "-s", "-a", "-A", "-b"),
    *("--exclude", "--exclude-from", "--config"),
)
_CURL_BODY = (
    *("--data", "--data-binary", "--data-raw", "--data-urlencode", "--data-ascii", "--json"),
    *("--form", "--form-string", "--upload-file"),
)
_WGET_BODY = ("--post-data", "--post-file", "--body-data", "--body-file")


class Fetch(NamedTuple):
    """A download or a clone."""

    url: str
    saved_as: tuple[str, ...]
    """Words of the command, or names that follow from the address."""


def destinations(command: SimpleCommand) -> list[str]:
    """The hosts that would get what it is given. For a copier, only the target counts."""
    program, operands = command.program, command.operands(_VALUED)
    if program in WEB_CLIENTS:
        addresses = [word for word in command.arguments if re.match(r"(ht|f)tps?://", word)]
        bare = filter(_BARE_ADDRESS.fullmatch, command.operands(_FILE_OPTIONS))
        return list(map(host_of, addresses or bare))
    if program in COPIERS:
        operands = command.operands([one for one in _VALUED if one not in ("-a", "-P", "-q")])
        uploads = len(operands) > 1 and REMOTE_PATH.match(operands[-1]) and "ls" not in operands
        return [host_of(operands[-1])] if uploads else []
    if program == "socat":
        return re.findall(r"(?i)\b(?:tcp|udp|openssl)\w*:([\w.-]+)", " ".join(operands))
    if program in PIPES or program in _LOOKUPS:
        operands = command.operands((*_VALUED, "-R", "-L"))
        return [host_of(one) for one in operands[:1]]
    if command.argv[:3] == ("gh", "gist", "create"):
        return ["gist.github.com"]
    sockets = (re.match(r"/dev/(?:tcp|udp)/([^/]+)", one.target) for one in command.redirects)
    return [match[1] for match in sockets if match]


def carries_data(command: SimpleCommand) -> bool:
    """Whether its destinations get more than a request."""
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


def sends_only_its_text(command: SimpleCommand) -> bool:
    """Whether a web client's whole request is typed out: no file, pipe or variable goes into it."""
    is_fed = command.upstream or command.substitutions or "<" in dict(command.redirects)
    takes_file = command.has_option("T", "--upload-file", "--post-file", "--body-file")
    refers = any(re.search(r"^(?:-\w)?@|=[@<]|\$", word) for word in command.arguments)
    return command.program in WEB_CLIENTS and not (is_fed or takes_file or refers)


def _has_body(command: SimpleCommand) -> bool:
    if command.program in ("http", "https"):
        return bool({"POST", "PUT", "PATCH"} & set(command.arguments))
    if command.program == "wget":
        return command.has_option("", *_WGET_BODY)
    short = any(re.match(r"-[sSLfkvi]*[dFT]", word) for word in command.arguments)
    return (short or command.has_option("", *_CURL_BODY)) and "-G" not in command.argv


def fetch_by(command: SimpleCommand, observed: str) -> Fetch | None:
    """`observed` is the address that the sandbox saw, for where the text does not give one."""
    git = git_subcommand(command)
    is_clone = git is not None and git.program == "clone"
    if not is_clone and command.program not in ("curl", "wget", "http", "aria2c"):
        return None
    typed = urls_in(" ".join(command.arguments))
    url = typed[0] if typed and "$" not in typed[0].split("/")[2] else observed
    return Fetch(url, tuple(_saved_as(command, url))) if url else None


def _saved_as(command: SimpleCommand, url: str) -> list[str]:
    own_name = posixpath.basename(url.partition("?")[0].rstrip("/"))
    if git := git_subcommand(command):
        operands = git.operands(("-b", "--branch", "--depth"))
        return operands[1:2] or [own_name.removesuffix(".git")]
    letter, option = ("o", "--output") if command.program == "curl" else ("O", "--output-document")
    named = command.values(option)
    for word, following in zip(command.argv, (*command.arguments, ""), strict=True):
        if match := re.fullmatch(rf"-[A-Za-z]*?{letter}(.*)", word):
            named.append(match[1] or following)
    if named or (command.program == "curl" and not command.has_option("O", "--remote-name")):
        return named
    return [posixpath.join(*command.values("-P", "--output-dir")[:1], own_name)]
