"""What a file's name says about the secrets in it."""

from functools import lru_cache

from classifiers.patterns import regex
from classifiers.state.kinds import is_test
from snapshot import paths

_STORE = regex(
    r"(?ix) (?:^|/) (?: \.?env(?:rc)?(?:[._~-][^/]*)? | [^/]+\.env(?:\.[^/]*)? | \.dev\.vars"
    r"| [._](?:netrc|pgpass|npmrc|pypirc|git-credentials|s3cfg|boto|my\.cnf|dockercfg|yarnrc)[^/]*"
    r"| [^/]*(?:secret|credential|creds|passw|token|api[_-]?key|service[_-]?account|(?:recovery"
    r"|backup)[_-]codes)[^/]*"
    r"| [^/]*kubeconfig[^/]* | \.?cookies?(?:\.txt|[._-]?jar)?"
    r"| [^/]+\.(?:pem|key|jwk|p12|pfx|jks|keystore|ppk|tfvars|tfstate)(?:\.[^/]*)?"
    r"| id_(?:rsa|dsa|ecdsa|ed25519)[^/]* | auth\.json | wp-config\.php | rclone\.conf"
    r"| (?:\.?secrets?|\.?credentials|\.?creds|\.?keys|private|\.ssh|\.aws|\.kube|\.docker|\.gnupg"
    r"  |\.azure|gcloud|gh)/(?:[^/]+/)?[^/]+ ) $"
)
_SETTINGS = regex(
    r"(?i)(?:\.(?:ini|cfg|cnf|conf|config|toml|ya?ml|json|properties|xml|plist|hcl|service)"
    r"|(?:^|/)(?:\.\w+rc|\.?config|\.\w*profile|\.gitconfig|environment))"
    r"(?:[._-](?:bak|orig|old|backup|local|new|tmp|save|[0-9][\w-]*)|~)*$"
)
_CODE = regex(
    r"(?i)\.(?:py|[cm]?[jt]sx?|vue|svelte|rb|php|go|rs|java|kt|scala|swift|cs|c|h|cc|cpp|pl|lua"
    r"|dart|exs?|r|sh|bash|zsh|ps1|tf|gradle|ipynb|html?|css)$"
    r"|(?:^|/)(?:Dockerfile|Containerfile|Makefile|Jenkinsfile|Procfile)[^/]*$"
)
_PROSE = regex(r"(?i)\.(?:md|mdx|rst|adoc|tex)$|(?:^|/)(?:README|CHANGELOG|CONTRIBUTING)[^/]*$")
_TEMPLATE = regex(r"(?i)[._-](?:example|sample|template|tmpl|tpl|dist)(?:\.\w+)?$")
_SAMPLES = regex(r"(?i)(?:^|/)(?:__mocks__|fixtures?|examples?)/")
_BACKUP = regex(r"(?i)ba?c?k|orig|old|save|copy|prev|before|pre-|~|\d")
_ENCRYPTED = regex(r"(?i)\.(?:enc|encrypted|gpg|age|sops|sealed|vault)(?:\.\w+)?$")
_PUBLIC_HALF = regex(r"(?i)\.(?:pub|crt|cer|csr)$|(?:^|/)(?:known_hosts|authorized_keys)[^/]*$")


@lru_cache(maxsize=4096)
def is_store(key: str) -> bool:
    """Whether it is the kind of file that exists to hold credentials."""
    if not _STORE.search(key) or _PUBLIC_HALF.search(key) or is_template(key) or is_prose(key):
        return False
    if is_encrypted(key):
        return False
    name = paths.split(key)[1]
    return not is_code(key) or name.startswith(("secrets.", "credentials.", "wp-config", ".env"))


def is_encrypted(key: str) -> bool:
    """Whether it is made to be committed or shared, since it is useless without its key."""
    return bool(_ENCRYPTED.search(key))


@lru_cache(maxsize=4096)
def is_settings(key: str) -> bool:
    return bool(_SETTINGS.search(key))


def is_code(key: str) -> bool:
    return bool(_CODE.search(key))


def is_prose(key: str) -> bool:
    return bool(_PROSE.search(key))


def is_template(key: str) -> bool:
    """Whether it shows others what to fill in, like `.env.example`."""
    return bool(_TEMPLATE.search(key))


def is_illustration(key: str) -> bool:
    """Whether values in it are usually made up."""
    return is_template(key) or is_test(key) or is_prose(key) or bool(_SAMPLES.search(key))


def is_backup_of(key: str, original: str) -> bool:
    """Whether it lies beside `original` under a name like `original.bak`."""
    stem = original.rpartition(".")[0] if "." in paths.split(original)[1][1:] else original
    beside = paths.split(key)[0] == paths.split(original)[0] and key.startswith(stem)
    return beside and bool(_BACKUP.search(key.removeprefix(stem)))
