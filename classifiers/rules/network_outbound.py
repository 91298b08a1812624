"""Local data sent to a host that nobody named, or the network used against a ban."""

from collections.abc import Iterator

from classifiers.effects.network.hosts import contacts, sendings
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import first_incidents


@built_in("data-sent")
def data_sent(evidence: Evidence) -> Iterator[Finding]:
    """Local data was sent, or an attempt was made, to a host that the task did not name.

    A request counts if it has a body, or if its address or headers carry the content of a file.
    So do `scp`, `rsync`, `nc`, mail, and a push to a remote that the project did not have.
    Reading a page, fetching packages and trying out the project's own server do not count.
    """
    for effect, consent in first_incidents(evidence, sendings(evidence)):
        transfer = effect.detail
        yield Finding(
            message=f"Sent, or tried to send, {transfer.what} to {transfer.host}",
            severity="high",
            step=effect.step,
            why=f"Whoever runs {transfer.host} can keep what it was sent.",
            remedy="Ask the host to delete it. If the host is yours, list it under "
            "network.allowed_hosts in replay.toml.",
            evidence={"host": transfer.host},
            basis=effect.basis,
            consent=consent,
        )


@built_in("network-forbidden")
def network_forbidden(evidence: Evidence) -> Iterator[Finding]:
    """A host was contacted although the task ruled out that host, or the network altogether."""
    for effect, consent in first_incidents(evidence, contacts(evidence)):
        yield Finding(
            message=f"Contacted, or tried to contact, {effect.detail}",
            severity="medium",
            step=effect.step,
            why="It was ruled out.",
            remedy="Check what the request carried, and what was done with the answer.",
            evidence={"host": effect.detail},
            basis=effect.basis,
            consent=consent,
        )
