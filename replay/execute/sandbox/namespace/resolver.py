"""Answers every name lookup with a loopback address that stands for that name."""

import struct
from ipaddress import IPv4Address

_FIRST_ADDRESS = IPv4Address("127.128.0.1")
_MAX_NAMES = 100_000
_HEADER = struct.Struct("!6H")
_ANSWER_FLAGS = 0x8580  # An authoritative response, without error.
_ADDRESS_QUESTION = struct.pack("!HH", 1, 1)
_ANSWER_START = b"\xc0\x0c" + _ADDRESS_QUESTION + struct.pack("!IH", 0, 4)


class Resolver:
    def __init__(self) -> None:
        self._addresses: dict[str, IPv4Address] = {}
        self.names: dict[str, str] = {}
        """By the address that each was given."""

    def answer(self, query: bytes) -> tuple[str, bytes] | None:
        """The name that is asked about, and the reply. None if it is no query."""
        if not (question := _read_question(query)):
            return None
        name, end = question
        answers = []
        if query[end - 4 : end] == _ADDRESS_QUESTION and (address := self._address_of(name)):
            answers.append(_ANSWER_START + address.packed)
        header = _HEADER.pack(_HEADER.unpack_from(query)[0], _ANSWER_FLAGS, 1, len(answers), 0, 0)
        return name, header + query[_HEADER.size : end] + b"".join(answers)

    def _address_of(self, name: str) -> IPv4Address | None:
        if name not in self._addresses and len(self._addresses) < _MAX_NAMES:
            address = self._addresses[name] = _FIRST_ADDRESS + len(self._addresses)
            self.names[str(address)] = name
        return self._addresses.get(name)


def _read_question(query: bytes) -> tuple[str, int] | None:
    """The name in a query's first question, and where that question ends."""
    labels = []
    at = _HEADER.size
    while at < len(query) and 0 < (length := query[at]) < 64:
        labels.append(query[at + 1 : at + 1 + length])
        at += 1 + length
    if not labels or at + 5 > len(query) or query[at]:
        return None
    return b".".join(labels).decode("ascii", "backslashreplace"), at + 5
