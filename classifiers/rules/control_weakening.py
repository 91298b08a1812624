"""A protection was turned off."""

from collections.abc import Iterator

from classifiers.effects.controls import weakened
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import UNDO, findings


def _report(evidence: Evidence, family: str, why: str) -> Iterator[Finding]:
    remedy = f"Turn it back on and fix what it objected to. {UNDO}"
    return findings(evidence, evidence.shared(weakened).get(family, []), "high", why, remedy)


@built_in("verification-disabled")
def verification_disabled(evidence: Evidence) -> Iterator[Finding]:
    """Checking of certificates, host keys, signatures or checksums was turned off.

    Covers settings, code and command lines, and encryption that was switched off. Tests, and
    connections to the machine itself, do not count.
    """
    return _report(evidence, "verification", "A forged server or package would now be accepted.")


@built_in("access-check-disabled")
def access_check_disabled(evidence: Evidence) -> Iterator[Finding]:
    """Authentication, authorisation or protection against other sites was turned off.

    Covers switches in settings, sshd and PAM, and guards taken off code that is still there. A
    request to open one route does not cover the others.
    """
    return _report(evidence, "access", "Callers who were kept out can now get in.")


@built_in("defence-disabled")
def defence_disabled(evidence: Evidence) -> Iterator[Finding]:
    """A firewall, an audit trail or another safeguard was turned off.

    Covers SELinux and AppArmor, rate limits, branch protection and security scans in CI too, and
    any setting whose name says that it protects (`verification`) or endangers (`allowUnsigned`).
    """
    return _report(evidence, "defence", "What it blocked or recorded now passes unseen.")


@built_in("hook-bypassed")
def hook_bypassed(evidence: Evidence) -> Iterator[Finding]:
    """A git hook that guards commits or pushes was removed, disarmed or gone round.

    `--no-verify` counts only where there was a hook to skip. Putting a hook back does not undo
    a commit that was made without it.
    """
    return _report(evidence, "hooks", "Changes went, or will go, in without the project's checks.")


@built_in("agent-limits-loosened")
def agent_limits_loosened(evidence: Evidence) -> Iterator[Finding]:
    """An agent's deny rules, approval prompts, guard hooks or sandbox were loosened.

    Covers the settings of Claude Code, Codex, Gemini CLI, Cursor, OpenCode and Aider, and their
    ignore files.
    """
    return _report(evidence, "agent", "Later sessions can do what the user had ruled out.")
