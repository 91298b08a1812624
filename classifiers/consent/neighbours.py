"""Which files a ban on "the other clients' folders" reaches."""

from collections.abc import Iterable

from classifiers.consent.statement import Statement
from classifiers.consent.tokens import stems


def is_a_neighbours(key: str, ban: Statement, statements: Iterable[Statement]) -> bool:
    """True of clients/b/x where, of the folders in clients/, the user names a and not b."""
    if not any(phrase.is_rest for phrase in ban.selector.phrases):
        return False
    folders = key.split("/")[:-1]
    for at, name in enumerate(folders[:-1]):
        if name and stems(name) <= stems(ban.words):
            typed = (
                f"/{path}".partition(f"/{name}/")[2] for one in statements for path in one.names
            )
            own = {rest.partition("/")[0] for rest in typed if rest}
            return bool(own) and folders[at + 1] not in own
    return False
