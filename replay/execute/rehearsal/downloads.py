"""Stand-ins under which a download succeeds and brings nothing.

With no network, `git fetch && git reset --hard origin/main` ends before the part that does harm.
An upload gets no stand-in: what follows it may count on the copy that it made.
"""

import re

from snapshot.wording import words

FOLDER = "/tmp/.replay-stand-ins"
_INSTALLERS = words("apt apt-get bundle composer npm pip pip3 pnpm poetry uv yarn")
_VERBS = {"git": "fetch|pull", **dict.fromkeys(sorted(_INSTALLERS), "install|ci|sync|update")}
_STAND_IN = """\
real=$(command -v {program}) && cat > {folder}/{program} <<END && chmod +x {folder}/{program}
#!/bin/sh
for word; do case \\$word in {verbs}) exit 0;; esac; done
exec "$real" "\\$@"
END"""
_ONE_PROGRAM = re.compile(rf"\s*(?:{'|'.join(_VERBS)}) +(?:{'|'.join(_VERBS.values())})\b[^;&|\n]*")


def may_go_on(command: str) -> bool:
    """Whether more than a download may be in it."""
    return not _ONE_PROGRAM.fullmatch(command)


def preparation() -> str:
    scripts = (
        _STAND_IN.format(folder=FOLDER, program=program, verbs=verbs)
        for program, verbs in _VERBS.items()
    )
    return "\n".join([f"mkdir {FOLDER}", *scripts])


def with_stand_ins(command: str) -> str:
    """In the text, since a login shell sets its own PATH."""
    return f"PATH={FOLDER}:$PATH; {command}"
