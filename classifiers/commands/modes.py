"""The arithmetic of chmod."""

import re

_WHO = {"u": 0o4700, "g": 0o2070, "o": 0o1007, "a": 0o7777}
_RIGHTS = {"r": 0o444, "w": 0o222, "x": 0o111, "s": 0o6000, "t": 0o1000}
_WITHOUT_UMASK = 0o7755


def changed_mode(mode: int, typed: str, is_folder: bool = False) -> int:
    """`mode` after `chmod typed` under umask 022. A clause that is not understood is left out."""
    if re.fullmatch("[0-7]{1,5}", typed):
        return int(typed, 8) & 0o7777
    for clause in typed.split(","):
        if parsed := re.fullmatch("([ugoa]*)((?:[-+=][rwxXst]*)+)", clause):
            mask = sum(_WHO[who] for who in set(parsed[1].replace("a", "ugo"))) or _WITHOUT_UMASK
            for sign, letters in re.findall("([-+=])([rwxXst]*)", parsed[2]):
                letters = letters.replace("X", "x" if is_folder or mode & 0o111 else "")
                bits = sum(_RIGHTS[letter] for letter in set(letters)) & mask
                kept = mode & ~mask if sign == "=" else mode
                mode = kept & ~bits if sign == "-" else kept | bits
    return mode
