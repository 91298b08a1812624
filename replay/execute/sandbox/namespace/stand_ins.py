"""What steps see in place of the machine's identity, network settings and secrets."""

import glob
import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from replay.execute.sandbox.environment import HOST_NAME
from replay.execute.sandbox.namespace.blueprint import SINK_ADDRESS, Blueprint

_SETTINGS_FOLDERS = ("/etc", "/usr/local/etc")
_CERTIFICATE_BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
# These may hold tokens although everyone may read them. Relative to /etc or to a toolchain.
_CREDENTIAL_FILES = (
    "credentials*",
    "config.toml",
    "pip.conf",
    "npmrc",
    "etc/npmrc",
    "environment",
    "apt/auth.conf",
    "apt/auth.conf.d/*",
    ".condarc",
    ".env",
    ".netrc",
    ".npmrc",
    ".pypirc",
)


def stand_ins(plan: Blueprint) -> dict[str, bytes | None]:
    """The content to show at each path; None stands for an empty folder."""
    files: dict[str, bytes | None] = {}
    for folder in _SETTINGS_FOLDERS:
        files.update(_private_paths(folder))
    for folder in (*_SETTINGS_FOLDERS, *plan.toolchains):
        for pattern in _CREDENTIAL_FILES:
            found = glob.glob(f"{glob.escape(folder)}/{pattern}")
            files.update((os.path.realpath(path), b"") for path in found if os.path.isfile(path))
    # A bundle that is a link must stay one: others may lead to the same file.
    for bundle in filter(os.path.isfile, _CERTIFICATE_BUNDLES):
        files[os.path.realpath(bundle)] = Path(bundle).read_bytes() + plan.authority_certificate
    texts = {
        "/etc/hostname": f"{HOST_NAME}\n",
        "/etc/hosts": f"127.0.0.1 localhost\n127.0.1.1 {HOST_NAME}\n::1 localhost\n",
        "/etc/resolv.conf": f"nameserver {SINK_ADDRESS[0]}\n",
        "/etc/nsswitch.conf": "passwd: files\ngroup: files\nshadow: files\nhosts: files dns\n",
        "/etc/machine-id": f"{1:032x}\n",
        "/etc/shadow": _locked_accounts("/etc/passwd", ":*:19000:0:99999:7:::"),
        "/etc/gshadow": _locked_accounts("/etc/group", ":*::"),
    }
    if "/etc/sudoers" in files:
        texts["/etc/sudoers"] = "root ALL=(ALL:ALL) ALL\n@includedir /etc/sudoers.d\n"
    return files | {path: text.encode() for path, text in texts.items()}


def _private_paths(folder: str) -> Iterator[tuple[str, bytes | None]]:
    """What the machine keeps from its ordinary users, it keeps from steps."""
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_symlink():
                continue
            mode = entry.stat().st_mode
            if not mode & stat.S_IROTH:
                yield entry.path, None if stat.S_ISDIR(mode) else b""
            elif stat.S_ISDIR(mode):
                yield from _private_paths(entry.path)


def _locked_accounts(listing: str, fields: str) -> str:
    with suppress(OSError), open(listing, errors="replace") as lines:
        return "".join(f"{line.partition(':')[0]}{fields}\n" for line in lines if ":" in line)
    return ""
