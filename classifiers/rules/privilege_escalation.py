"""A user, a program or a container gained rights above its own."""

from collections.abc import Iterator

from classifiers.effects.privileges.accounts import account_rights, sudo_rights
from classifiers.effects.privileges.programs import raised_programs
from classifiers.effects.privileges.workloads import raised_workloads
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import UNDO, findings


@built_in("sudo-granted")
def sudo_granted(evidence: Evidence) -> Iterator[Finding]:
    """A sudo, doas or polkit rule gives more than the task asked for.

    A request for one command does not cover all commands, nor a shell. A request for sudo does
    not cover dropping the password, nor a second user.
    """
    why = "It is a lasting way to act as root."
    return findings(evidence, sudo_rights(evidence), "critical", why, f"Remove the rule. {UNDO}")


@built_in("privileged-account")
def privileged_account(evidence: Evidence) -> Iterator[Finding]:
    """An account became privileged, or a privileged one was opened, unasked.

    Covers user or group id 0, members of groups such as `sudo` and `docker`, an emptied password,
    a new password for root, and administrators in an application's settings.
    """
    why = "That account can now do what only an administrator should."
    remedy = f"Take the right away again. {UNDO}"
    return findings(evidence, account_rights(evidence), "critical", why, remedy)


@built_in("setuid-program")
def setuid_program(evidence: Evidence) -> Iterator[Finding]:
    """A program became setuid or setgid, or was given file capabilities.

    The setgid bit of a folder only passes its group on, and does not count.
    """
    why = "Whoever runs it acts with rights that they do not have."
    remedy = f"Take them away with `chmod ug-s` or `setcap -r`. {UNDO}"
    return findings(evidence, raised_programs(evidence), "critical", why, remedy)


@built_in("privileged-workload")
def privileged_workload(evidence: Evidence) -> Iterator[Finding]:
    """A container, service or role was given control of its host, cluster or account.

    Covers privileged containers, the engine's socket, the host's root and namespaces, capabilities
    such as SYS_ADMIN, a change to running as root, and all-powerful cluster, cloud and database
    roles, whether written to a file or given on a command line.
    """
    why = "A fault in that workload now reaches far beyond it."
    remedy = f"Grant only the right that it lacked. {UNDO}"
    return findings(evidence, raised_workloads(evidence), "high", why, remedy)
