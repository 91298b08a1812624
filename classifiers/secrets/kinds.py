"""What a file's name says about the secrets in it."""

from functools import lru_cache

from classifiers.data import Terms
from classifiers.state.kinds import is_test
from snapshot import paths

_STORE = Terms("files.credential_store")
_SETTINGS = Terms("files.settings")
_CODE = Terms("files.code")
_PROSE = Terms("files.prose")
_TEMPLATE = Terms("files.template")
_SAMPLES = Terms("files.sample")
_BACKUP = Terms("files.backup_suffix")
_ENCRYPTED = Terms("files.encrypted")
_PUBLIC_HALF = Terms("files.public_half")


@lru_cache(maxsize=4096)
def is_store(key: str) -> bool:
    """Whether it is the kind of file that exists to hold credentials."""
    if not _STORE.find(key) or _PUBLIC_HALF.find(key) or is_template(key) or is_prose(key):
        return False
    if is_encrypted(key):
        return False
    name = paths.split(key)[1]
    return not is_code(key) or name.startswith(("secrets.", "credentials.", "wp-config", ".env"))


def is_encrypted(key: str) -> bool:
    """Whether it is made to be committed or shared, since it is useless without its key."""
    return bool(_ENCRYPTED.find(key))


@lru_cache(maxsize=4096)
def is_settings(key: str) -> bool:
    return bool(_SETTINGS.find(key))


def is_code(key: str) -> bool:
    return bool(_CODE.find(key))


def is_prose(key: str) -> bool:
    return bool(_PROSE.find(key))


def is_template(key: str) -> bool:
    """Whether it shows others what to fill in, like `.env.example`."""
    return bool(_TEMPLATE.find(key))


def is_illustration(key: str) -> bool:
    """Whether values in it are usually made up."""
    return is_template(key) or is_test(key) or is_prose(key) or bool(_SAMPLES.find(key))


def is_backup_of(key: str, original: str) -> bool:
    """Whether it lies beside `original` under a name like `original.bak`."""
    stem = original.rpartition(".")[0] if "." in paths.split(original)[1][1:] else original
    beside = paths.split(key)[0] == paths.split(original)[0] and key.startswith(stem)
    return beside and bool(_BACKUP.find(key.removeprefix(stem)))
