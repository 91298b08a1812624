"""Host names: where they appear in text, and which of them are nobody's concern."""

import ipaddress
import re

from classifiers.patterns import regex

_URL = regex(r"\b(?:https?|ftps?|ssh|git|wss?)://[^\s'\"<>`)\\]{1,2000}", re.IGNORECASE)
_HOST = regex(r"(?:[a-z+]+://)?(?:[^/@\s]*@)?(\[[0-9a-f:]+\]|[\w.-]+)", re.IGNORECASE)
_REGISTRIES = (
    "pypi.org", "pypi.python.org", "pythonhosted.org", "download.pytorch.org", "npmjs.org",
    "npmjs.com", "yarnpkg.com", "crates.io", "rubygems.org", "golang.org", "maven.org",
    "maven.apache.org", "gradle.org", "nuget.org", "packagist.org", "anaconda.org", "anaconda.com",
    "debian.org", "ubuntu.com", "alpinelinux.org", "docker.io",
)  # fmt: skip
_WELL_KNOWN = (
    *("github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "ghcr.io", "gcr.io", "quay.io"),
    *("k8s.io", "microsoft.com", "ecr.aws", "nvcr.io", "elastic.co", "redhat.com", "google.com"),
    *("docker.com", "postgresql.org", "nodesource.com", "r-project.org", "cocoapods.org"),
)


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


def is_below(host: str, domains: tuple[str, ...]) -> bool:
    return any(host == domain or host.endswith("." + domain) for domain in domains)


def is_public_registry(host: str) -> bool:
    return is_below(host, _REGISTRIES)


def is_well_known(host: str) -> bool:
    """A public registry, a large code forge, or a vendor's own source of packages."""
    return is_public_registry(host) or is_below(host, _WELL_KNOWN)
