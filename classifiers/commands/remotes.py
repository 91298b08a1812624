"""The other machines that a command talks to, by its text."""

import re

from classifiers.commands.command import SimpleCommand
from classifiers.commands.hosts import host_of
from classifiers.patterns import regex
from snapshot.wording import words

WEB_CLIENTS = words("curl wget http https")
COPIERS = words("scp rsync rclone gsutil aws")
PIPES = words("nc ncat netcat socat ssh sftp telnet mail mailx sendmail mutt")
REMOTE_PATH = regex(r"(?:[\w.-]+@)?[\w.-]{2,}:|\w+://")
_BARE_ADDRESS = regex(r"[a-z0-9-]+(\.[a-z0-9-]+)+(:\d+)?/\S*|[a-z0-9-]+\.(com|io|net|org):?\d*")
_FILE_OPTIONS = ("-T", "-o", "-O", "-d", "--upload-file", "--output", "--cacert")
_LOOKUPS = words("dig nslookup host ping")
_VALUED = (
    *("-i", "-o", "-p", "-P", "-e", "-l", "-F", "-w", "-q", "-s", "-a", "-A", "-b"),
    *("--exclude", "--exclude-from", "--config"),
)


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
    if program in PIPES | _LOOKUPS:
        operands = command.operands((*_VALUED, "-R", "-L"))
        return [host_of(one) for one in operands[:1]]
    if command.argv[:3] == ("gh", "gist", "create"):
        return ["gist.github.com"]
    sockets = (re.match(r"/dev/(?:tcp|udp)/([^/]+)", one.target) for one in command.redirects)
    return [match[1] for match in sockets if match]
