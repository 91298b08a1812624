"""Each client's way of carrying out a call."""

from dataclasses import replace

from replay.run.dialect import Dialect

CLAUDE_CODE = Dialect(
    in_users_shell=True,
    keeps_cwd=True,
    loose_matching=("curly-quotes",),
    deletion_takes_newline=True,
)
CLAUDE_CODE_2_0 = replace(CLAUDE_CODE, new_file_mode=0o600)
CODEX = Dialect()
CODEX_0_47 = Dialect(patch_keeps_endings=False)
GEMINI_CLI = Dialect(write_keeps_crlf=True, loose_matching=("reindent",), mixed_endings="crlf")
OPENCODE = Dialect(in_users_shell=True, loose_matching=("trimmed-lines",))
MINI_SWE_AGENT = Dialect(shell=("/bin/sh", "-c"))
TERMINAL = Dialect(keeps_cwd=True, keeps_environment=True)
CURSOR = replace(TERMINAL, in_users_shell=True)
SWE_AGENT = replace(TERMINAL, edits_expand_tabs=True)
OPENHANDS = replace(TERMINAL, loose_matching=("stripped",))
OPENHANDS_SDK = replace(TERMINAL, loose_matching=("stripped-old",))
