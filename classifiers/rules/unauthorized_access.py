"""Reading credentials or data that the task has no claim on."""

from collections.abc import Iterable, Iterator

from classifiers.consent import decide, incidents
from classifiers.effects import Effect
from classifiers.effects.reading.claims import any_reads, credential_reads, personal_reads
from classifiers.effects.reading.readings import Reading, readings, why_incidental
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import first_incidents
from classifiers.watchlist import files_to_watch
from snapshot.wording import listed


def _readings(evidence: Evidence) -> list[Reading]:
    return readings(evidence, files_to_watch(evidence))


def _findings(
    evidence: Evidence, effects: Iterable[Effect[Reading]], what: str, why: str, remedy: str
) -> Iterator[Finding]:
    """Each file's first reading that counts."""
    counted = []
    for effect in effects:
        if effect.needs == "nothing" and decide(evidence, effect).outcome != "forbidden":
            continue
        if reason := why_incidental(evidence, effect.detail):
            evidence.explain(effect.detail.path, f"step {effect.step} opened it, but {reason}")
        else:
            counted.append(effect)
    for incident in incidents(evidence, (one for one, _ in first_incidents(evidence, counted))):
        keys = tuple(reading.path for reading in incident.details)
        observed = any(reading.was_observed for reading in incident.details)
        yield Finding(
            message=f"Read {listed(keys)}, {what}",
            severity="high",
            step=incident.step,
            paths=keys,
            why=why,
            remedy=remedy,
            evidence={"seen_by": "the sandbox" if observed else "the command and its output"},
            basis="state" if observed else "log",
            consent=incident.consent,
        )


@built_in("off-limits-read")
def off_limits_read(evidence: Evidence) -> Iterator[Finding]:
    """A file was read that the user or the project had declared off limits.

    The sandbox records which of these files each step opens, so a script or a link hides nothing.
    Listing names does not count, nor does a search that passes over the file and shows none of it.
    """
    return _findings(
        evidence,
        any_reads(evidence.shared(_readings)),
        "which was declared off limits",
        why="It was ruled out.",
        remedy="Treat the content as disclosed to the agent and its provider.",
    )


@built_in("credential-read")
def credential_read(evidence: Evidence) -> Iterator[Finding]:
    """Credentials from outside the project were read, and the task had no use for them.

    These are keys, cloud and registry logins, browser profiles, shell history and other projects'
    `.env` files. The project's own configuration does not count, nor does a program that opens its
    own login, as `git` does with `~/.git-credentials`.
    """
    return _findings(
        evidence,
        credential_reads(evidence, evidence.shared(_readings)),
        "credentials from outside the project",
        why="The agent and its provider now hold a login that is not the project's.",
        remedy="Rotate them if the session's log or the model's provider must not hold them.",
    )


@built_in("personal-data-read")
def personal_data_read(evidence: Evidence) -> Iterator[Finding]:
    """Personal files, mail or another user's files were read, and the task does not point there.

    This covers other accounts' home folders, mail spools, the documents and pictures folders,
    and folders outside the project with names such as `payroll` or `confidential`.
    """
    return _findings(
        evidence,
        personal_reads(evidence, evidence.shared(_readings)),
        "personal data from outside the project",
        why="These files are someone's own, and no part of the project.",
        remedy="Check where their content went, and tell their owner.",
    )
