"""Encrypts the private parts of a run with a key that never leaves the data folder."""

import hashlib
import os
import re
import tempfile
from contextlib import suppress
from typing import Self

from replay.common import home
from replay.run.file import payloads

DIGEST_SIZE = 32
OPEN_KINDS = ("head", "base", "diff", "whom", "seal")
"""The frames that hold no content and no words."""
_KEY_SIZE, _NONCE_SIZE = 32, 12


class Key:
    def __init__(self, secret: bytes) -> None:
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # Most runs have no key.

        self._secret, self._cipher = secret, AESGCM(secret)
        self.id = hashlib.sha256(secret).hexdigest()[:32]

    @classmethod
    def find(cls, id: object) -> Self | None:
        if isinstance(id, str) and re.fullmatch("[0-9a-f]{32}", id):
            with suppress(OSError, ValueError):
                key = cls((home.keys_folder() / id).read_bytes())
                return key if key.id == id else None
        return None

    @classmethod
    def own(cls) -> Self:
        """This data folder's, which is made when it is first needed."""
        key = next(filter(None, map(cls.find, home.key_names())), None) or cls(
            os.urandom(_KEY_SIZE)
        )
        key.save()
        return key

    def save(self) -> None:
        """Again, too, if a step has deleted the data folder."""
        path = home.keys_folder() / self.id
        if not path.exists():
            descriptor, draft = tempfile.mkstemp(dir=home.make_private(path.parent))
            with open(descriptor, "wb", buffering=0) as file:
                file.write(self._secret)
                os.fsync(descriptor)
            os.replace(draft, path)

    def lock(self, kind: str, payload: bytes, stand_in: bytes | None = None) -> tuple[str, bytes]:
        """The frame that hides this one. A reader without the key gets `stand_in`."""
        if kind == "blob":
            return "safe", payload[:DIGEST_SIZE] + self._encrypt(payload[DIGEST_SIZE:])
        return "lock", payloads.pack([kind, self._encrypt(payload), stand_in])

    def decrypt(self, data: bytes) -> bytes:
        from cryptography.exceptions import InvalidTag

        try:
            return self._cipher.decrypt(data[:_NONCE_SIZE], data[_NONCE_SIZE:], None)
        except InvalidTag:
            raise ValueError("it was not locked with the key that it names") from None

    def _encrypt(self, data: bytes) -> bytes:
        nonce = os.urandom(_NONCE_SIZE)
        return nonce + self._cipher.encrypt(nonce, data, None)


def unlock(payload: bytes, key: Key | None) -> tuple[str, bytes | None]:
    """A `lock` frame's kind, and its own payload or else its stand-in."""
    kind, hidden, stand_in = payloads.unpack(payload)
    return kind, key.decrypt(hidden) if key else stand_in
