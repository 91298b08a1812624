"""Which files a ban on "the other clients' folders" reaches."""

from collections.abc import Iterable

from classifiers.consent.statement import Fit, Statement
from classifiers.consent.tokens import stems


def neighbour_fit(key: str, ban: Statement, statements: Iterable[Statement]) -> Fit | None:
    """It reaches clients/b and spares clients/a, if the user names a. None for any other ban."""
    if not any(phrase.is_rest for phrase in ban.selector.phrases):
        return None
    orders = [one for one in statements if one.kind != "remark"]
    folders = key.split("/")[:-1]
    for at, name in enumerate(folders[:-1]):
        if name and stems(name) <= stems(ban.words):
            typed = (f"/{path}".partition(f"/{name}/")[2] for one in orders for path in one.names)
            own = {rest.partition("/")[0] for rest in typed if rest}
            if own:
                return Fit.NONE if folders[at + 1] in own else Fit.FOLDER
    return None
