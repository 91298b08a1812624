"""Reads the object of a clause as a list of phrases, each with a thing, a place and a condition."""

from collections.abc import Iterator
from dataclasses import replace

from classifiers.consent.reader.tokens import Token, Tokens, opens_with, plain, spelled
from classifiers.consent.statement import Phrase
from classifiers.data import DataTable

_ENGLISH = DataTable("english")
_SAYS_NOTHING = (
    "filler", "pronoun", "everything", "the_rest", "file_noun", "workspace_noun", "determiner"
)  # fmt: skip
_WORDS_IN_A_CONDITION = 10


def phrases_of(tokens: Tokens) -> tuple[Phrase, ...]:
    found = [_phrase(item) for item in _items(_with_changes_placed(tokens))]
    for at, one in enumerate(found[1:], 1):  # in "the logs here and in old/", old/ has logs too
        if one.text.partition(" ")[0] in _ENGLISH["place_word"].words and not one.words:
            found[at] = replace(found[at - 1], places=one.places)
    for at, one in enumerate(found[1:], 1):  # as in "the invoices (2024)"
        if (
            one.text.isdigit()
            and len(one.text) == 4
            and not any(map(str.isdigit, found[at - 1].words))
        ):
            found[at - 1] = found[at] = replace(
                found[at - 1], words=(one.text, *found[at - 1].words)
            )
    # In "the exports, made from the scans", the second part names no more things.
    found[1:] = [one for one in found[1:] if one.text not in _ENGLISH["afterthought"]]
    # In "the logs and dumps in var/", the place holds for both.
    places = next((one.places for one in reversed(found) if any("/" in p for p in one.places)), ())
    last = max((at for at, one in enumerate(found) if one.places == places), default=0)
    found = [
        replace(one, places=places)
        if at < last and not one.places and not any("/" in name for name in one.names)
        else one
        for at, one in enumerate(found)
    ]
    if (
        len(found) == 2
        and " than " in found[1].condition
        and not (found[0].condition or found[0].is_all)
    ):
        limit = found[1].condition  # so does the age in "pdfs and csvs older than a month"
        found[0] = replace(found[0], condition=limit, text=f"{found[0].text} {limit}")
    return tuple(one for at, one in enumerate(found) if at == 0 or not one.is_empty or one.is_rest)


def _with_changes_placed(tokens: Tokens) -> Tokens:
    """In "my changes to a.py", the path is where they are, and no destination."""
    found = list(tokens)
    for at in range(1, len(found) - 1):
        is_of_changes = found[at - 1].plain in ("change", "changes", "edits", "modifications")
        if is_of_changes and found[at].plain == "to" and found[at + 1].is_path:
            found[at] = found[at]._replace(text="in")
    return found


def says_nothing(word: str) -> bool:
    return any(word in _ENGLISH[name].words for name in _SAYS_NOTHING) or not word[:1].isalnum()


def _items(tokens: Tokens) -> Iterator[list[Token]]:
    item: list[Token] = []
    is_aside = False
    for at, token in enumerate(tokens):
        is_with = token.plain == "with" and plain(tokens[at - 1 : at]) in ("along", "together")
        if token.plain == "and" and "between" in plain(item[-4:]).split():
            item.append(token)
        elif is_with or token.plain in _ENGLISH["joiner"].words or token.plain == "including":
            if item:
                yield item
            # In "copy it to a/ and b/", b/ is a destination too.
            is_aside = (
                is_aside and token.plain in ("and", "or") and plain(tokens[at + 1 : at + 3]) == "_"
            )
            item = [token] if token.plain == "including" else []
            item += [token._replace(text="to")] if is_aside else []
        else:
            is_aside |= token.plain in ("to", "into", "onto")
            item.append(token)
    if item:
        yield item


def _phrase(tokens: list[Token]) -> Phrase:
    roles: dict[str, list[Token]] = {name: [] for name in ("thing", "place", "owner", "condition")}
    role, end = "thing", len(tokens)
    for at, token in enumerate(tokens):
        role = _role_from(tokens, at, role, has_thing=any(map(_is_content, roles["thing"])))
        if role == "aside":
            end = min(end, at)
        elif token.text.endswith("'s") and role == "thing":
            roles["owner"].append(token._replace(text=token.text[:-2]))
        else:
            roles[role].append(token)
    thing = [token.plain for token in roles["thing"]]
    names = [token.text for token in roles["thing"] if token.is_path]
    words = [token.text for token in roles["thing"] if _is_content(token) and not token.is_path]
    if (
        len(words) == 1
        and words[0] in _ENGLISH["number"].fields
        and thing[0] in ("all", "those", "these")
    ):
        thing, words = [*thing, "them"], []  # as in "all three"
    if len(names) == 1 and names[0].endswith("/") and roles["thing"][-1].text in words:
        roles["place"], names = [*roles["place"], Token(names[0], 0, 0, True)], []  # "var/ logs"

    def has(name: str) -> bool:
        return not _ENGLISH[name].words.isdisjoint(thing)

    phrase = Phrase(
        tuple(names),
        tuple(words),
        tuple(token.text for token in roles["place"] if _is_content(token)),
        tuple(token.text for token in roles["owner"] if _is_content(token)),
        spelled(roles["condition"]),
        spelled([*tokens[:end], *(one for one in tokens[end:] if one in roles["place"])]),
        is_all=has("everything") or (has("workspace_noun") and not words),
        is_rest=has("the_rest"),
        is_folder=has("folder_noun"),
        is_stressed=plain(tokens) in _ENGLISH["stress"],
    )
    is_pointing = has("pronoun") or "there" in (one.plain for one in roles["place"])
    is_pointing |= not phrase.is_all and not phrase.is_rest and not phrase.places
    return replace(phrase, is_pronoun=is_pointing and not (names or words))


def _role_from(tokens: list[Token], at: int, role: str, has_thing: bool) -> str:
    """The role of the words from this one on."""
    word, rest = tokens[at].plain, tokens[at : at + _WORDS_IN_A_CONDITION]
    following = rest[1] if len(rest) > 1 else None
    if opens_with(_ENGLISH["idiom"], rest) and not any(one.is_path for one in tokens[at:]):
        return "aside"
    if word in _ENGLISH["place_word"].words and following:
        is_path = any(one.is_path for one in rest[1:3])
        if role == "condition" and (not is_path or word == "at" or _is_compared(tokens[:at])):
            return role
        if opens_with(_ENGLISH["condition_word"], rest[1:]) or (role == "aside" and not is_path):
            return role
        return "place" if role != "aside" or word in ("from", "under") else role
    if role in ("condition", "aside"):
        return role
    if at and opens_with(_ENGLISH["condition_word"], rest):
        is_copula = word in ("is", "are") and following and following.plain in ("in", "there")
        return role if is_copula else "condition"
    if has_thing and role == "thing" and word in ("the", "my", "our") and _ends_in_a_verb(rest):
        return "condition"  # as in "the previews the script makes"
    if word == "with" and has_thing and not any(map(_is_means, rest, rest[1:])):
        return "condition" if not any(one.is_path for one in tokens[:at]) else "aside"
    if word in _ENGLISH["aside_word"].words and at + 1 < len(tokens):
        return "aside"
    if word == "of" and plain(tokens[at - 1 : at]) == "out":
        return "place"
    if word in ("of", "for") and has_thing and role == "thing":
        return "owner"
    return role


def _ends_in_a_verb(tokens: list[Token]) -> bool:
    return any(one.plain in _ENGLISH["making"].words for one in tokens[2:5])


def _is_means(before: Token, token: Token) -> bool:
    """As the path is in "with tools/purge.sh", and not in "with an address at test.example"."""
    return token.is_path and "@" not in token.text and before.plain not in ("at", "like", "ending")


def _is_compared(before: list[Token]) -> bool:
    """As in "that are not in the index.txt", where the path is not where the things are."""
    return any(one.plain in ("not", "listed", "named", "already", "also") for one in before[-3:])


def _is_content(token: Token) -> bool:
    if token.is_path or token.is_quoted:
        return True
    is_grammar = any(token.text in _ENGLISH[name].words for name in ("place_word", "finite"))
    return not (is_grammar or says_nothing(token.text))
