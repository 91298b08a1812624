"""Regular expressions that are compiled when they are first used.

The rules have hundreds. Most runs need few of them, and every command imports them all.
"""

import re
from typing import Any, AnyStr, cast


class LazyPattern:
    def __init__(self, pattern: str | bytes, flags: int) -> None:
        self.pattern = pattern
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        """Keeps what it finds, so that later calls cost no more than a compiled pattern's."""
        member = getattr(re.compile(self.pattern, self._flags), name)
        setattr(self, name, member)
        return member


def regex(pattern: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Stands in for `re.compile`. Call the result's methods: `re.search` does not take it."""
    return cast(re.Pattern[AnyStr], LazyPattern(pattern, flags))
