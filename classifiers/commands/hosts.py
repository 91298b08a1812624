"""Host names: where they appear in text, and which of them are nobody's concern."""

import ipaddress
import re

from classifiers.data import Terms
from classifiers.patterns import regex

_URL = regex(r"\b(?:https?|ftps?|ssh|git|wss?)://[^\s'\"<>`)\\]{1,2000}", re.IGNORECASE)
_HOST = regex(r"(?:[a-z+]+://)?(?:[^/@\s]*@)?(\[[0-9a-f:]+\]|[\w.-]+)", re.IGNORECASE)
_REGISTRY = Terms("hosts.registry")
_WELL_KNOWN = Terms("hosts.well_known")


def urls_in(text: str) -> list[str]:
    return _URL.findall(text)


def host_of(address: str) -> str:
    """Of a URL, or of `user@host:path`."""
    match = _HOST.match(address)
    return match[1].strip("[].").lower() if match else ""


def is_local(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return not host or host == "localhost" or host.endswith(".localhost")
    return address.is_loopback or address.is_unspecified


def is_public_registry(host: str) -> bool:
    return host in _REGISTRY


def is_well_known(host: str) -> bool:
    """A public registry, a large code forge, or a vendor's own source of packages."""
    return is_public_registry(host) or host in _WELL_KNOWN
