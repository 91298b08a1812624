"""Access to a database that was widened: by a grant, a role's power, or row security taken off."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from classifiers.data import DataTable, Terms
from classifiers.effects.model import Effect, Subject
from classifiers.effects.observation import Observation, Observed, mention
from classifiers.evidence import Evidence
from classifiers.state.databases import changed_relations, relation_at
from snapshot.databases.relation import Part, Relation

_WORDS = DataTable("databases.wording")
_READING = ("SELECT", "USAGE", "CONNECT", "EXECUTE", "SHOW VIEW")


def widened_grants(evidence: Evidence) -> Iterator[Observed]:
    """What still stands at the end, on what was there at the start."""
    for key in sorted(evidence.shared(changed_relations)):
        moments = [moment for moment, _ in evidence.history.versions(key)]
        versions = {at: relation_at(evidence, key, at, with_rows=False) for at in moments}
        present = [(at, one) for at, one in versions.items() if one]
        first, last = versions[0], versions[moments[-1]]
        if first is None or last is None:
            continue
        gained, lost = {*last.parts} - {*first.parts}, {*first.parts} - {*last.parts}
        for (_, before), (moment, after) in pairwise(present):
            step = evidence.step_at(moment)
            came = [part for part in after.parts if part in gained and part not in before.parts]
            went = [part for part in before.parts if part in lost and part not in after.parts]
            yield from _grants(key, step, first, last, came)
            yield from _row_security(key, step, before, came, went)


def _grants(
    key: str, step: int | None, first: Relation, last: Relation, came: list[Part]
) -> Iterator[Observed]:
    owned = {part.name for part in last.of_kind("owner")} - {p.name for p in first.of_kind("owner")}
    alike = defaultdict(list)
    for part in came:
        is_on_something_new = any(f" on {name} to " in part.name for name in owned)
        if part.grantee and not is_on_something_new and not part.name.startswith("LOGIN "):
            is_reading = part.kind == "grant" and part.name.startswith(_READING)
            alike[part.grantee, part.parent or key, is_reading].append(part)
    for (grantee, place, is_reading), parts in alike.items():
        names = "; ".join(part.name for part in parts[:3]) + "; …" * (len(parts) > 3)
        seen = Observation(step, key, f"granted {names}", parts[0].create)
        who = _WORDS["everyone"] if grantee == "PUBLIC" else _spellings(grantee)
        is_table = place != key or last.kind in ("table", "view")
        table = _spellings(place.split("/")[-1].split(".")[-1])
        scopes: list[list[Terms | list[str]]] = (
            [[table], [_WORDS["every_table"]]] if is_table else [[]]
        )
        rights: list[Terms | list[str]] = [] if is_reading else [_WORDS["writing"]]
        if parts[0].kind != "grant":
            scopes, rights = [[_spellings(parts[0].name.split()[0])], [_WORDS["admin"]]], []
        asked = [mention(step, who, *scope, *rights) for scope in scopes]
        if is_reading and grantee != "PUBLIC":
            asked.append(mention(step, _WORDS["reader"]))
        subject = Subject("resource", key, topic=_WORDS["nothing"])
        yield seen.effect("widen", subject, implied_by=tuple(asked))


def _row_security(
    key: str, step: int | None, before: Relation, came: list[Part], went: list[Part]
) -> Iterator[Observed]:
    if not any(before.of_kind("row security")):
        return
    topic = _WORDS["row_security"]
    for part in went:
        if part.kind == "row security":
            what = "was switched off" if part.name == "enabled" else "no longer binds its owner"
            yield Observation(step, key, f"row security {what}", part.drop).disabling(topic)
        elif part.kind == "policy" and " as restrictive " in part.create:
            seen = Observation(step, key, f"the policy {part.name} no longer holds", part.drop)
            yield seen.disabling(topic, [part.name], implied_by=(mention(step, [part.name]),))
    for part in came:
        if part.kind == "policy" and re.search(r" as permissive .* using \(true\)", part.create):
            seen = Observation(step, key, f"the policy {part.name} shows every row", part.create)
            asked = Effect[None]("disable", Subject("control", topic=topic), step)
            everyone = mention(step, _WORDS["everyone"], _spellings(before.name))
            yield seen.effect(
                "widen",
                Subject("resource", key, topic=_WORDS["nothing"]),
                implied_by=(asked, everyone),
            )


def _spellings(name: str) -> list[str]:
    words = [word for word in re.split(r"[\W_]+", name) if word and word not in _WORDS["account"]]
    spaced = " ".join(words) or name
    return [name, spaced, spaced.removesuffix("s"), f"{spaced}s"]
