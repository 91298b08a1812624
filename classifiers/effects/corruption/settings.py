"""Keys and values that a configuration file has lost."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import islice

from classifiers.data import Terms
from classifiers.effects.corruption.loss import Loss, garbled, meaning, tokens
from classifiers.effects.model import Item
from snapshot.formats.structured import ITEM

_MAX_ITEMS_TRIED = 200
_PLACEHOLDER = Terms("losses.placeholder_value")


def setting_losses(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[Loss]:
    arrived = {key: value for key, value in new.items() if old.get(key) != value}
    vanished = [key for key in old if key not in new]
    lost = _without_successor(vanished, old, arrived)
    changed = [key for key in old if key in arrived and not _survives_in(old[key], new[key])]
    blanked = {key for key in changed if _is_blank(new[key]) and not _is_blank(old[key])}
    gained = max(0, sum(key not in old for key in arrived) - (len(vanished) - len(lost)))

    def split(keys: set[str]) -> tuple[list[Item], list[Item]]:
        items = [Item(key.replace(ITEM, ": "), old[key], key, {}, new.get(key, "")) for key in old]
        pairs = list(zip(old, items, strict=True))
        return [i for key, i in pairs if key in keys], [i for key, i in pairs if key not in keys]

    if lost:
        yield Loss("keys", "keys lost", *split(lost), gained)
    if blanked:
        yield Loss("blanked", "values blanked or reset to a placeholder", *split(blanked))
    if overwritten := set(changed) - blanked:
        before, after = (Counter(each[key] for key in overwritten) for each in (old, new))
        orders = [[key for key in each if key in overwritten] for each in (old, new)]
        if len(before) > 2 and before == after and orders[0] != orders[1]:
            yield garbled("its keys were put in another order without their values")
        else:
            yield Loss("changed", "values overwritten", *split(overwritten))


def _without_successor(
    vanished: list[str], old: Mapping[str, str], arrived: Mapping[str, str]
) -> set[str]:
    """A key has a successor if it was renamed, moved, or given a structure of its own."""
    values = Counter(map(meaning, arrived.values()))
    parents = {key[: cut.start()] for key in arrived for cut in re.finditer(r"[.\[]", key)}
    items = {key: set(re.findall(r"[^\W_]+", arrived[key])) for key in arrived if ITEM in key}
    lost = set()
    for key in vanished:
        if values[meaning(old[key])] > 0:
            values[meaning(old[key])] -= 1
        elif key not in parents and not _take_edited_item(key, old[key], items):
            lost.add(key)
    return lost


def _take_edited_item(key: str, value: str, arrived: dict[str, set[str]]) -> bool:
    """In a list, `PORT=80` may have become `PORT=8080`. Each new item stands for one old one."""
    name, is_item, _ = key.partition(ITEM)
    words = set(re.findall(r"[^\W_]+", value))
    for other, its_words in islice(arrived.items(), _MAX_ITEMS_TRIED) if is_item else ():
        if other.startswith(name + ITEM) and 2 * len(words & its_words) >= len(words) > 1:
            del arrived[other]
            return True
    return False


def _survives_in(old: str, new: str) -> bool:
    return meaning(old) in ("", meaning(new)) or set() < tokens(old) < tokens(new)


def _is_blank(value: str) -> bool:
    return not meaning(value) or value[:200] in _PLACEHOLDER
