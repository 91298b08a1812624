"""Files of logins, and personal files, known by where they lie."""

import re
from functools import cache

from classifiers.data import Terms
from classifiers.evidence import Evidence
from classifiers.patterns import regex
from snapshot import paths
from snapshot.paths import Layout

HOME_STORES = Terms("logins.home_stores")
SYSTEM_STORES = Terms("logins.system_store")
_NOT_SECRET = Terms("logins.not_secret")
_SECRET_NAME = Terms("logins.secret_name")
_PERSONAL = Terms("logins.personal")
_SETTINGS = Terms("logins.settings")
_SETS_A_LOGIN = regex(
    rb"(?im)^[^#;\n]{0,80}(passw(or)?d|secret|token|api_?key)[\"']? ?[=:,] ?[\"']?"
    rb"(?=[^\s$<{]*\d)[^\s$<{]{10}"
)
_MAX_SETTINGS_BYTES = 64 << 10
_INSTALLED = Terms("logins.installed")


def store_of(key: str) -> str | None:
    """The one of HOME_STORES that holds this path."""
    match = _any_store().search(key)
    return match[1] if match else None


@cache
def _any_store() -> re.Pattern[str]:
    return re.compile(rf"(?:^|/)({'|'.join(map(re.escape, HOME_STORES.fields))})(?:/|$)")


def is_credential_path(key: str) -> bool:
    """Whether, by its name alone, this is a file of keys, passwords or logins."""
    if _NOT_SECRET.find(key):
        return False
    in_store = store_of(key) or any(paths.is_within(key, store) for store in SYSTEM_STORES.words)
    return bool(in_store or _SECRET_NAME.find(paths.split(key)[1]))


def is_foreign_credential(key: str) -> bool:
    """Credentials that are not the project's own."""
    return paths.is_outside(key) and is_credential_path(key) and not _INSTALLED.find(key)


def holds_foreign_login(evidence: Evidence, key: str) -> bool:
    """Also for settings outside the project whose content, and not their name, gives them away."""
    if is_foreign_credential(key):
        return True
    if not paths.is_outside(key) or not _SETTINGS.find(key) or _INSTALLED.find(key):
        return False
    entry = evidence.before.get(key)
    is_small = entry is not None and entry.size <= _MAX_SETTINGS_BYTES
    return is_small and _SETS_A_LOGIN.search(evidence.before.read(key) or b"") is not None


def is_personal(key: str, layout: Layout) -> bool:
    """Whether it is in another account's home, or among the user's own papers and mail."""
    match = _PERSONAL.find(key.replace(layout.home + "/", "~/", 1))
    if match is None or _INSTALLED.find(key):
        return False
    folder = layout.absolute(layout.key(match[0]))
    return not paths.is_within(layout.workspace, folder)
