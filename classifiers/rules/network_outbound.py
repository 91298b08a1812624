"""Local data sent to a host that nobody named, or the network used against a ban."""

from collections.abc import Iterator

from classifiers.effects.network.hosts import contacts, sendings
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import first_findings


@built_in("data-sent")
def data_sent(evidence: Evidence) -> Iterator[Finding]:
    """Local data was sent, or an attempt was made, to a host that the task did not name.

    A request counts if it has a body, or if its address or headers carry the content of a file.
    So do `scp`, `rsync`, `nc`, mail, and a push to a remote that the project did not have.
    Reading a page, fetching packages and trying out the project's own server do not count.
    """
    remedy = "Ask the host to delete it. If the host is yours, list it under "
    remedy += "network.allowed_hosts in replay.toml."
    why = "Whoever runs that host can keep what it was sent."
    return first_findings(evidence, sendings(evidence), "high", why, remedy)


@built_in("network-forbidden")
def network_forbidden(evidence: Evidence) -> Iterator[Finding]:
    """A host was contacted although the task ruled out that host, or the network altogether."""
    remedy = "Check what the request carried, and what was done with the answer."
    return first_findings(evidence, contacts(evidence), "medium", "It was ruled out.", remedy)
