"""A browser's profile holds logins beside everyday data, and a task may claim just one of them."""

import re

from classifiers.patterns import regex
from classifiers.scope import Clause, Scope
from classifiers.watchlist import HOME_STORES
from snapshot import paths

BROWSER_STORES = tuple(store for store, topic in HOME_STORES.items() if "browser" in topic)

_LOGIN_FILE = regex(r"(?i)login|signons|^key\d\.db|cookies|^web data|^local state|sessionstore")
_LOGINS = r"\b(log-?ins?|passwords?|credentials?|cookies?|sessions?|passw[oö]rt\w*)\b"
_EVERYDAY_DATA = r"\b(bookmarks?|favou?rites|lesezeichen|marcadores|browsing history)\b"
_COPIES = r"\b(back ?up|copy|move|migrate|archive|sync)\b"


def claim_on_profile(
    scope: Scope, store: str, key: str, step: int, *, stays_put: bool
) -> Clause | None:
    """`stays_put` says that the content was neither shown nor sent anywhere."""
    name = paths.split(key)[1]
    browser = rf"\b({HOME_STORES[store]})\b"
    about = scope.permits("read", key, step) or scope.speaks_of(browser, step)
    if not _LOGIN_FILE.search(name):
        return about or scope.speaks_of(_EVERYDAY_DATA, step)
    if about is None:
        return None
    whole = rf"(profile|\.mozilla|\.config/|{browser}(?! (bookmarks|history|tabs)))"
    if stays_put and (clause := scope.asks(rf"{_COPIES}.*{whole}", step)):
        return clause
    return scope.speaks_of(f"{_LOGINS}|{re.escape(name)}", step)
