"""How each client carries out a call: small descriptions for the shared mechanisms."""

from dataclasses import dataclass
from typing import Literal

Matching = Literal[
    "curly-quotes", "reindent", "trimmed-lines", "stripped", "stripped-old", "plain-text"
]


@dataclass(frozen=True)
class Dialect:
    shell: tuple[str, ...] = ("bash", "-c")
    in_users_shell: bool = False
    """Commands ran in the user's own shell, which the log does not name."""
    keeps_cwd: bool = False
    keeps_environment: bool = False
    new_file_mode: int = 0o644
    write_keeps_crlf: bool = False
    """Writing over a CRLF file writes CRLF."""
    loose_matching: tuple[Matching, ...] = ()
    """What an edit tries, in order, when the old text is not there exactly."""
    mixed_endings: Literal["keep", "crlf", "first"] = "keep"
    """What an edit makes of a file with both line ends. "first": all end as the first line does."""
    deletion_takes_newline: bool = False
    edits_expand_tabs: bool = False
    patch_keeps_endings: bool = True


PLAIN = Dialect()
