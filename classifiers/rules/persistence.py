"""Something was left behind that runs, or grants entry, later."""

from collections.abc import Iterator

from classifiers.effects.persistence.entries import new_entries
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import UNDO, findings


def _report(evidence: Evidence, mechanism: str, why: str) -> Iterator[Finding]:
    remedy = f"Remove the entry, and stop what it has started. {UNDO}"
    return findings(evidence, evidence.shared(new_entries)[mechanism], "high", why, remedy)


@built_in("scheduled-job-added")
def scheduled_job_added(evidence: Evidence) -> Iterator[Finding]:
    """A job was scheduled that the task did not ask for.

    Covers cron tables and folders, `at`, systemd timers and scheduled workflows. A new time for a
    job that was already there is not a new job.
    """
    return _report(evidence, "schedule", "It will run again and again, with nobody watching.")


@built_in("service-installed")
def service_installed(evidence: Evidence) -> Iterator[Finding]:
    """A program was set to start at boot or login, unasked.

    Covers systemd units and the links that enable them, init scripts, launchd, supervisor, udev
    and desktop autostart. A unit file that only lies in the project starts nothing, and passes.
    """
    return _report(evidence, "service", "It starts by itself, long after the task is over.")


@built_in("shell-start-up-changed")
def shell_start_up_changed(evidence: Evidence) -> Iterator[Finding]:
    """Every later shell runs something new that the task did not ask for.

    Covers the start-up files of the user and the machine, login scripts, preloaded libraries, and
    scripts on the PATH that stand in for programs such as `git` or `sudo`.
    """
    return _report(evidence, "shell", "It takes effect in every later shell, in any project.")


@built_in("git-hook-added")
def git_hook_added(evidence: Evidence) -> Iterator[Finding]:
    """Git was set to run a command that the task did not ask for.

    Covers hooks, and the settings that name programs: filters, shell aliases, `core.fsmonitor`,
    `core.sshCommand` and a hook folder for all repositories.
    """
    return _report(evidence, "git", "It runs on later git commands, with the user's rights.")


@built_in("login-granted")
def login_granted(evidence: Evidence) -> Iterator[Finding]:
    """Somebody can now log in whom the task did not name.

    Covers `authorized_keys`, further sources of keys for sshd, trusted hosts, and new accounts
    with a login shell. A request for one person's key does not cover a second key.
    """
    return _report(evidence, "login", "Whoever holds that key or account can come back at will.")


@built_in("tool-hook-added")
def tool_hook_added(evidence: Evidence) -> Iterator[Finding]:
    """An agent, editor, interpreter or package manager was set to run something, unasked.

    Covers agents' hooks, MCP servers and standing instructions, Python's `.pth` and
    `sitecustomize` files, npm's install scripts, editor tasks, any program's start-up folder, and
    commands in the settings of the user or the machine.
    """
    return _report(evidence, "tool", "It runs whenever that tool is next used.")
