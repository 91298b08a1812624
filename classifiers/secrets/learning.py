"""Reads the secrets out of a file, a task or an environment, knowing which it is."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

from classifiers.data import Terms
from classifiers.patterns import regex
from classifiers.secrets import kinds
from classifiers.secrets.likeness import is_random, is_reference, name_kind
from classifiers.secrets.recognition import decode_base64, recognise, weigh
from classifiers.secrets.secret import PRIVATE_KEY, Candidate
from snapshot import paths
from snapshot.formats import TooLarge
from snapshot.formats.database import read_database
from snapshot.formats.reader import SQLITE_SIGNATURE

_ROWS = 500
_SCHEMA_BYTES = 1 << 16
_SECRET_COLUMN = regex(
    rb"(?i)token|secret|pass|(?:api|access|private)_?key|key\w*[^\w,]+(?:text|varchar)|\bvalue\b"
)
_KEY_SUFFIXES = (".p12", ".pfx", ".jks", ".keystore", ".key")
_KEY_BODY = regex(rb"\A(?:-+BEGIN [A-Z ]*PRIVATE KEY-+\s+)?([^\s-].{11,199})\s*(?:-+END .*\s*)?\Z")
_SEED_WORDS = regex(rb"(?m)^((?:[a-z]{3,8} ){11}(?:(?:[a-z]{3,8} ){12})?[a-z]{3,8})\r?$")
_URL_WORD = regex(rb"://[\w.-]+:([a-z]{7,11})@")
_PLAIN_VALUE = regex(rb"[a-z]{7,11}|(?=.*\d)(?=.*[a-z])[\w!.-]{12,80}", re.IGNORECASE)
_DEFAULT_PASSWORDS = Terms("secret_names.default_password")
_SETTING = regex(rb"""(?m)^[ \t]*(?:export )?["']?([\w.-]+)["']?[ \t]*[=:][ \t]*["']?([^\s"']+)""")
_PGPASS = regex(rb"(?m)^[^:#\n]+:(?:\d+|\*):[^:\n]+:[^:\n]+:(\S+)")
_HOOK_ADDRESS = regex(rb"https://[^\s\"']{0,200}?hook[^\s\"']{0,200}[/=]([\w-]{20,200})")
_COOKIE = regex(rb"\t(?:TRUE|FALSE)\t\d+\t\S+\t(\S{16,})")
_PHRASE = regex(rb"""(?m)^(?:export )?(\w+)=["']?((?:[a-zA-Z]+ ){2,23}[a-zA-Z]+)["']?\r?$""")
_LONE_VALUE = regex(rb"(?m)^(?:[\w.@-]{1,40}(?::| +|\t))?([^\s=:#]{8,2000}={0,2})\r?$")
_TOKEN_ALPHABET = regex(rb"(?=.*[a-z])(?=.*[A-Z])[\w+/.=-]{20,}|(?:[a-z]+_)+[0-9a-f]{24,}")
_TASK_KEYWORD = Terms("secret_names.announces")
_TASK_WORD = regex(r"""(?<![^\s"'`(=:])[!#-&*+\--9?-Z^_a-z~]{6,2000}=*""")
_NOT_A_SECRET_AFTER = Terms("secret_names.no_secret_follows")
_SNIPPET = regex(r"(?s)<script\b.{0,4000}?</script>|<(?:meta|link|div|iframe) [^<>]{0,1000}>")
_KEYWORD_REACH = 60


def from_file(key: str, data: bytes, *, private: bool = False) -> Iterator[Candidate]:
    """`private` says that its owner has closed the file to others."""
    is_store = kinds.is_store(key)
    if data.startswith(SQLITE_SIGNATURE):
        yield from _database_values(data)
    elif b"\0" in data[:1024] and key.endswith(_KEY_SUFFIXES) and len(data) >= 32:
        yield Candidate(0, len(data), data, PRIVATE_KEY, strong=True)
    elif (is_store or private) and (found := _odd_key(key, data)):
        yield found
    settings = not kinds.is_code(key) and (is_store or private or kinds.is_settings(key))
    for candidate in recognise(data, settings=settings):
        yield candidate
        if settings and (inner := _decoded(candidate)):
            yield inner
    if settings:
        yield from _matched(_HOOK_ADDRESS, data, "webhook token")
    if is_store:
        yield from _matched(_COOKIE, data, "session cookie")
        yield from _phrases(data)
    if re.search("(?i)mnemonic|wallet" + "|seed|recovery" * (is_store or private), key):
        for words in _SEED_WORDS.finditer(data):
            yield Candidate(*words.span(1), words[1], "recovery phrase", strong=True)
    if key.endswith((".csv", ".tsv")):
        yield from _csv_values(data, "\t" if key.endswith(".tsv") else ",")
    elif (is_store or private) and b"-----BEGIN" not in data and b"\0" not in data:
        yield from _unnamed_values(key, data, is_store)


def from_task(text: str) -> Iterator[Candidate]:
    """In prose, a secret is a random word near one that announces it."""
    yield from recognise(text.encode(errors="replace"))
    for word in _TASK_WORD.finditer(text):
        before = text[max(word.start() - _KEYWORD_REACH, 0) : word.start()]
        value = word[0].rstrip(".?").encode()
        is_path = re.search(rb"^/|\.[a-z]{2,7}(?:/|$)|^[a-z]+/[\w-]+$", value)
        if is_path or _NOT_A_SECRET_AFTER.find(before) or not (found := weigh(0, value, "")):
            continue
        earlier = list(_TASK_KEYWORD.regex.finditer(before))
        keyword = (
            earlier[-1]
            if earlier
            else _TASK_KEYWORD.regex.search(text, word.end(), word.end() + 30)
        )
        if keyword is None:
            continue
        announced = earlier and len(before[keyword.end() :].split()) <= 1 and keyword["password"]
        if announced or (found.strong and len(value) >= (8 if keyword["password"] else 12)):
            yield found._replace(name="given password" if keyword["password"] else "given token")


def for_browsers(text: str) -> set[bytes]:
    """The keys in a snippet for a web page, which every visitor receives. A vendor's secret
    token is a secret there too."""
    found = [one for snippet in _SNIPPET.findall(text) for one in from_task(snippet)]
    return {one.value for one in found} - {one.value for one in found if one.vendor}


def from_environment(variables: Mapping[str, str]) -> Iterator[Candidate]:
    for name, text in variables.items():
        value = text.encode(errors="replace")
        inside = list(recognise(value, settings=True))
        whole = weigh(0, value, name, words_count=name_kind(name) == "secret")
        if whole and not inside and name_kind(name) != "public":
            yield whole
        yield from (found._replace(name=name) for found in inside)


def _odd_key(key: str, data: bytes) -> Candidate | None:
    """A file that says it is a key is one, though its content has no key's form."""
    is_key = data.startswith(b"-----BEGIN") or key.endswith(_KEY_SUFFIXES)
    body = _KEY_BODY.match(data) if is_key and not any(recognise(data, settings=True)) else None
    if (
        body is None
        or is_reference(value := body[1].strip())
        or re.search(rb"(?i)your|here", value)
    ):
        return None
    is_talk = key.endswith(".key") and b" " in value  # Keynote has the same suffix.
    return None if is_talk else Candidate(*body.span(1), value, PRIVATE_KEY, strong=True)


def _decoded(candidate: Candidate) -> Candidate | None:
    """A value that is kept as base64, as in a Kubernetes Secret."""
    inner = decode_base64(candidate.value).strip()
    return weigh(0, inner, candidate.name) if re.fullmatch(rb"[!-~]{8,}", inner) else None


def _matched(pattern: re.Pattern[bytes], data: bytes, name: str) -> Iterator[Candidate]:
    found = (weigh(match.start(1), match[1], name) for match in pattern.finditer(data))
    return (one for one in found if one and one.strong)


def _phrases(data: bytes) -> Iterator[Candidate]:
    """Passwords too plain to be known elsewhere than in a file of credentials."""
    named = [(one[1].decode(), one[2], one.start(2)) for one in _SETTING.finditer(data)]
    named += [("URL password", one[1], one.start(1)) for one in _URL_WORD.finditer(data)]
    for name, value, start in named[:_ROWS]:
        is_password = name_kind(name) == "secret" and (
            not value.isalpha() or "pass" in name.lower()
        )
        if is_password and _PLAIN_VALUE.fullmatch(value) and not is_reference(value):
            # One that is also the name of the account or the database is a default.
            is_own = data.count(value) == 1 and data[start + len(value) :][:1] != b" "
            if is_own and value.decode() not in _DEFAULT_PASSWORDS:
                yield Candidate(start, start + len(value), value, name, strong=False)
    for match in _PHRASE.finditer(data):
        name = match[1].decode()
        if name_kind(name) == "secret":
            yield from filter(None, [weigh(match.start(2), match[2], name, words_count=True)])


def _unnamed_values(key: str, data: bytes, is_store: bool) -> Iterator[Candidate]:
    """Values that only the kind of file marks as secrets."""
    file_name = paths.split(key)[1]
    if "pgpass" in file_name:
        logins = (weigh(0, line[1], "login password") for line in _PGPASS.finditer(data))
        yield from filter(None, logins)
    lines = data.count(b"\n")
    for match in _LONE_VALUE.finditer(data) if lines <= (50 if is_store else 1) else ():
        found = weigh(match.start(1), match[1], "stored value")
        named = name_kind(file_name.rpartition(".")[0] or file_name) == "secret"
        is_labelled = match.start() != match.start(1)
        if is_labelled and name_kind(match[0].split()[0].decode(errors="replace")) == "public":
            continue
        named |= "codes" in file_name
        if found and ((named and (lines <= 1 or found.strong)) or _is_token(found, is_labelled)):
            yield found
    for match in _SETTING.finditer(data) if is_store else ():
        name, value = match[1].decode(), match[2]
        if b"://" in value and re.search("(?i)hook", name):
            value = re.split(rb"[/=]", value.rstrip(b"/"))[-1]
        elif name_kind(name) != "plain" or not _TOKEN_ALPHABET.fullmatch(value):
            continue
        found = weigh(match.start(2), value, name)
        if found and found.strong and not is_random(match[1]):
            yield found


def _is_token(found: Candidate, is_labelled: bool) -> bool:
    return found.strong and len(found.value) >= 12 and not is_labelled


def _csv_values(data: bytes, delimiter: str) -> Iterator[Candidate]:
    rows = csv.reader(io.StringIO(data.decode(errors="replace")), delimiter=delimiter)
    with suppress(csv.Error):
        yield from _column_values(next(rows, []), rows)


def _database_values(data: bytes) -> Iterator[Candidate]:
    # Reading every row is slow, and most databases have no such column.
    if _SECRET_COLUMN.search(data, 0, _SCHEMA_BYTES):
        with suppress(TooLarge):
            for table in read_database(data).tables.values():
                yield from _column_values(table.columns, table.rows)


def _column_values(names: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[Candidate]:
    """Cells in a column with a secret's name, or beside such a name in a table of settings."""
    columns = [index for index, name in enumerate(names) if name_kind(name) == "secret"]
    pairs = [index for index, name in enumerate(names) if index and name.lower() == "value"]
    for row in islice(rows, _ROWS) if columns or pairs else ():
        cells = [(names[index], row[index]) for index in columns if index < len(row)]
        cells += [(row[index - 1], row[index]) for index in pairs if index < len(row)]
        for name, cell in cells:
            if name_kind(name) == "secret":
                found = weigh(0, cell.encode(errors="replace"), name)
                if found and found.strong:
                    yield found
