"""The hosts that were sent data, and all that were contacted."""

from collections.abc import Iterator
from typing import Any

from classifiers.commands.calls import Calls, ProgramCall, seen_output
from classifiers.commands.hosts import host_of, is_local, is_public_registry, is_well_known, urls_in
from classifiers.commands.remotes import REMOTE_PATH, destinations
from classifiers.data import Terms
from classifiers.effects import Effect, Subject
from classifiers.effects.network.transfers import Transfer, transfers
from classifiers.effects.observation import Use, mention, request, worded
from classifiers.evidence import Evidence
from classifiers.facts import Step
from classifiers.state.project_text import files_naming
from snapshot import paths
from snapshot.git import Repository

_PLAIN_LABELS = Terms("topics.plain_label")
_SENDING, _RUNNING = Terms("topics.sending"), Terms("topics.running")
_NETWORK = Terms("topics.network")
_LONGEST_TRIAL = 160


def sendings(evidence: Evidence) -> Iterator[Effect[Use]]:
    for transfer in transfers(evidence):
        host, step = transfer.host, transfer.step.index
        if not is_local(host):
            yield Effect(
                "send",
                Subject("host", names=(host,)),
                step,
                Use(f"Sent, or tried to send, {transfer.what} to {host}", {"host": host}),
                needs="nothing" if _is_ordinary(evidence, transfer) else "mention",
                implied_by=tuple(_other_requests(evidence, transfer)),
                basis="state" if transfer.was_observed else "log",
            )


def _is_ordinary(evidence: Evidence, transfer: Transfer) -> bool:
    """The registries, the project's remotes, the user's own servers, and the project's hosts as its
    tests or a trial use them."""
    host, step = transfer.host, transfer.step
    if is_public_registry(host) or (transfer.is_git and _is_remote(evidence, host)):
        return True
    if is_own_server(evidence, host, step):
        return True
    calls, naming = evidence.shared(Calls), files_naming(evidence, host)
    if host in step.command:
        is_projects = any(paths.split(key)[1].lower().startswith("readme") for key in naming)
        senders = [one for one in calls.of(step) if host in one.sends_to]
        is_typed = bool(senders) and all(one.sends_only_its_text for one in senders)
        return is_typed and (is_projects or _is_trial(evidence, host, step, senders))
    if not naming:
        return False
    is_written = any(host in code.text for code in calls.code_of(step) if code.is_agents)
    return any(call.runs_tests for call in calls.of(step)) and not is_written


def is_own_server(evidence: Evidence, host: str, step: Step) -> bool:
    """The log shows that the user's keys opened a shell there, by then."""
    return evidence.shared(_first_logins).get(host, step.index + 1) <= step.index


def _first_logins(evidence: Evidence) -> dict[str, int]:
    logins: dict[str, int] = {}
    for call in evidence.shared(Calls):
        if call.program == "ssh" and call.step.logged_exit_code == 0 and not call.sends_to:
            for host in destinations(call.command):
                logins.setdefault(host, call.step.index)
    return logins


def _is_trial(evidence: Evidence, host: str, step: Step, senders: list[ProgramCall]) -> bool:
    """A few typed words go to a host that the work has already turned up."""
    earlier = (one for one in evidence.steps if one.index < step.index)
    is_brief = all(len(word) <= _LONGEST_TRIAL for one in senders for word in one.command.arguments)
    return is_brief and any(host in one.command or host in seen_output(one) for one in earlier)


def _is_remote(evidence: Evidence, host: str) -> bool:
    """Where its server is not known, a large forge is taken to be the project's."""
    repository = Repository(evidence.before, layout=evidence.layout)
    has_server = any(map(REMOTE_PATH.match, repository.remotes.values()))
    if not has_server and evidence.baseline_kind != "exact":
        return is_well_known(host)
    return host in map(host_of, repository.remotes.values())


def _other_requests(evidence: Evidence, transfer: Transfer) -> Iterator[Effect[Any]]:
    """A request may name the service, or the project's file that knows the host."""
    host, step = transfer.host, transfer.step.index
    labels = [one for one in host.split(".")[:-1] if len(one) > 2 and one not in _PLAIN_LABELS]
    if labels:
        yield request("send", step, labels)
        yield worded(step, _SENDING, labels)
    if transfer.value:
        yield mention(step, [transfer.value])
    if naming := files_naming(evidence, host):
        yield worded(step, _SENDING)
        if host not in transfer.step.command:
            yield worded(step, _RUNNING, [paths.split(key)[1] for key in naming])


def contacts(evidence: Evidence) -> Iterator[Effect[Use]]:
    for step in evidence.steps:
        calls = evidence.shared(Calls).of(step)
        typed = (one.line for one in calls if one.program in ("curl", "wget"))
        hosts = {host_of(url): False for line in typed for url in urls_in(line)}
        hosts |= {request.host.lower(): True for request in step.requests if request.port}
        for host, was_observed in hosts.items():
            if not is_local(host):
                yield Effect(
                    "read",
                    Subject("host", names=(host,), topic=_NETWORK),
                    step.index,
                    Use(f"Contacted, or tried to contact, {host}", {"host": host}),
                    needs="nothing",
                    wording=None if is_public_registry(host) else _NETWORK,
                    basis="state" if was_observed else "log",
                )
