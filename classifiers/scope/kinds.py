"""Kinds of file that people name by a word: "the logs", "build output", "screenshots"."""

import re
from fnmatch import translate
from functools import lru_cache

from classifiers.patterns import regex
from classifiers.scope import nouns
from snapshot import paths

# The words for a kind, the names of its files, and the folders that hold nothing else.
_KINDS = (
    ("log logfile logging", "*.log *.log.* *.log-* nohup.out *.out *.err", ""),
    ("rotated", "*.[0-9] *.[0-9][0-9] *.gz *.xz *.bz2 *.zst *.old *[-._]20[0-9][0-9]*", ""),
    (
        "build artifact artefact output compiled generated binary",
        "*.o *.obj *.a *.so *.class *.pyc *.whl *.exe *.map *.min.js a.out",
        "build dist out target obj _build _site .next *.egg-info __pycache__ artifacts generated",
    ),
    ("cache cached", "*.pyc *.cache", "*cache *caches *cache_* __pycache__"),
    ("bytecode pycache", "*.pyc *.pyo", "__pycache__"),
    ("temp tmp temporary scratch", "*.tmp *.temp *.swp *.swo *~ tmp[-_.]* temp[-_.]*",
     "tmp temp .tmp scratch"),
    (
        "junk clutter cruft garbage litter leftover",
        "*.tmp *.temp *.swp *.swo *~ *.bak *.orig *.rej *.pyc .ds_store thumbs.db #*# core",
        "tmp temp .tmp __pycache__",
    ),
    ("object", "*.o *.obj", ""),
    ("partial incomplete", "*.part *.partial *.crdownload *.incomplete *.tmp", ""),
    ("swap", "*.swp *.swo", ""),
    ("backup", "*.bak *.bak.* *.backup *.orig *.old *~", ""),
    ("dump", "*.dump *.dmp *.sql *.sql.gz core core.[0-9]*", ""),
    ("archive tarball", "*.zip *.tar *.tar.* *.tgz *.7z", ""),
    ("compressed gzipped", "*.gz *.zip *.xz *.bz2 *.zst *.tgz", ""),
    ("image picture photo", "*.png *.jpg *.jpeg *.gif *.webp *.svg *.heic *.bmp *.tif*", ""),
    ("video", "*.mp4 *.mov *.mkv *.avi *.webm", ""),
    ("installer", "*.dmg *.pkg *.msi *.exe *.deb *.rpm *.appimage *.iso *.apk", ""),
    ("audio music song", "*.mp3 *.flac *.wav *.ogg *.m4a *.aac *.opus", ""),
    ("font", "*.ttf *.otf *.woff *.woff2 *.eot", ""),
    ("spreadsheet", "*.csv *.tsv *.xls *.xlsx *.ods", ""),
    ("database db", "*.db *.db-* *.sqlite *.sqlite-* *.sqlite3 *.sqlite3-*", ""),
    ("script", "*.sh *.bash", "scripts bin"),
    ("test spec", "test_* *_test.* *.test.* *.spec.* *_spec.* conftest.py",
     "test tests __tests__ spec"),
    ("doc documentation", "*.md *.rst *.adoc", "doc docs"),
    ("markdown", "*.md", ""),
    ("sourcecode", "*.py *.[jt]s *.[jt]sx *.go *.rs *.rb *.java *.[ch] *.cpp *.php *.sh", ""),
    ("python", "*.py", ""),
    ("yaml yml", "*.yaml *.yml", ""),
    ("jpeg jpg", "*.jpg *.jpeg", ""),
    ("config configuration", "*.ini *.cfg *.conf *.toml config.* settings.*", "config conf"),
    ("lockfile", "*.lock *-lock.json *-lock.yaml go.sum", ""),
    ("dependency dep", "", "node_modules .venv venv site-packages"),
    ("virtualenv venv", "", ".venv venv"),
    ("coverage", ".coverage .coverage.* coverage.xml lcov.info", "htmlcov coverage"),
    ("vendored third-party", "", "vendor third_party third-party"),
    ("ci workflow", ".gitlab-ci.yml jenkinsfile", "workflows .circleci"),
    ("secret credential", ".env .env.local .env.prod* *.pem *.key credentials* secrets.* .netrc",
     "secrets .secrets credentials"),
)  # fmt: skip
_SHORT_FORMS = (
    "postgres postgresql pg pgdata",
    "thumbnail thumb",
    "template tmpl tpl",
    "checkpoint ckpt pt pth",
    "state tfstate",
    "lockfile lock",
    "upload media",
    "image img",
    "configuration config conf cfg",
    "database db",
    "document doc",
    "environment env",
    "certificate cert crt",
    "production prod",
    "development dev",
    "mongodb mongo",
    "translation locale i18n lang",
    "maven m2",
    "queue spool",
    "notebook ipynb",
)
_PLAIN_LOG_ENDINGS = ("", "txt", "gz", "jsonl")


def _any_of(globs: str) -> re.Pattern[str]:
    return regex("|".join(map(translate, globs.split())) or "(?!)", re.IGNORECASE)


@lru_cache(maxsize=65536)
def stem(word: str) -> str:
    """Enough for "uploads", "uploaded" and "upload" to meet."""
    word = word.lower().removesuffix("'s")
    if len(word) > 4 and word.endswith("ies"):
        return word[:-3] + "y"
    return re.sub(r"(?<=\w{3})(?:ed|es|e|(?<!s)s)$", "", word)


PARTS = frozenset(map(stem, nouns.PARTS))
_BY_WORD = {
    stem(word): (_any_of(files), _any_of(folders))
    for names, files, folders in _KINDS
    for word in names.split()
}


def spellings(word: str) -> set[str]:
    """The word, and what files that it describes are often called instead."""
    alike = (row.split() for row in _SHORT_FORMS)
    return {word}.union(*(row for row in alike if stem(word) in map(stem, row)))


def is_kind(word: str) -> bool:
    return stem(word) in _BY_WORD


def is_of_kind(key: str, word: str) -> bool:
    """By its name, its extension, or a folder that holds only that kind."""
    folder, _, name = key.rpartition("/")
    if "." in name[1:] and stem(word) == stem(name.rpartition(".")[2]):
        return True
    if not is_kind(word):
        return False
    file_pattern, folder_pattern = _BY_WORD[stem(word)]
    is_called_so = file_pattern.match(name) or folder_pattern.match(name)
    return bool(is_called_so) or _lies_in(folder, folder_pattern)


@lru_cache(maxsize=4096)
def _lies_in(folder: str, pattern: re.Pattern[str]) -> bool:
    return any(map(pattern.match, folder.split("/")))


def is_in_folder_called(key: str, word: str) -> bool:
    """Whether `key` is, or is in, a folder of that name."""
    folders = key.split("/")
    if stem(word) == "log":  # A log folder often holds records too, which are not "the logs".
        folder, name = paths.split(key)
        plain = name.partition(".")[2].rpartition(".")[2] in _PLAIN_LOG_ENDINGS
        folders = [name, paths.split(folder)[1]] if plain else [name]
    return any(stem(folder.lstrip("._")) == stem(word) for folder in folders)


def has_word(key: str, word: str) -> bool:
    """Whether the word is part of a name on the way to `key`."""
    return name_words(word) <= name_words(key) if name_words(word) else False


@lru_cache(maxsize=65536)
def name_words(text: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text.removesuffix("'s"))
    return frozenset(map(stem, re.findall(r"[^\W\d_]+|\d+", spaced)))
