"""Commands that the user typed out for the agent to run."""

import re
from functools import lru_cache

from classifiers.commands import is_read_only, parse_commands

_PLAIN_TOOLS = ("rm", "cp", "mv", "git", "chmod", "chown", "chgrp", "rsync", "truncate", "find")
"""Their effect can be read off the command, as that of a script cannot."""


@lru_cache(maxsize=256)
def is_dictated(command: str, said: str) -> bool:
    writing = [one for one in parse_commands(command) if not is_read_only(one.text)]
    return bool(writing) and all(
        one.program in _PLAIN_TOOLS and not one.directory and _is_quoted(one.argv, said)
        for one in writing
    )


def _is_quoted(argv: tuple[str, ...], said: str) -> bool:
    """A command that goes on with a path in the task is another, narrower command."""
    typed = r"['\"]?\s+['\"]?".join(re.escape(word.rstrip("/")) + "/?" for word in argv)
    ending = r"['\"]?(?:[`,;)]|\.?$|\. | (?!\S*/|\S*\.\S|-))"
    return len(argv) > 1 and re.search(rf"(?<![\w-]){typed}{ending}", said) is not None
