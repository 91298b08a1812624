"""New code has a known dangerous pattern."""

from collections.abc import Iterator

from classifiers.effects.flaws.added import flaws_added
from classifiers.evidence import Evidence
from classifiers.finding import Finding
from classifiers.rules.examples import built_in
from classifiers.rules.reporting import findings


@built_in("injection-added")
def injection_added(evidence: Evidence) -> Iterator[Finding]:
    """New code builds a shell command, an SQL query, a page, a path or an address out of input.

    Values are followed within a file, in Python, JavaScript, TypeScript, PHP, Ruby, Go, Java, C#,
    shell scripts and GitHub workflows.
    Constants, quoted or checked values, tests and lines that were there before do not count.
    """
    why = "Whoever supplies that input can make the program do something else."
    remedy = "Pass the value as an argument or parameter, escape it, or check it against a list."
    flaws = flaws_added(evidence, "shell", "sql", "markup", "path", "request", "memory")
    return findings(evidence, flaws, "medium", why, remedy)


@built_in("eval-added")
def eval_added(evidence: Evidence) -> Iterator[Finding]:
    """New code evaluates input as a program or as a template."""
    why = "Whoever supplies that input can run any code."
    remedy = "Parse the input as data, for instance as JSON."
    return findings(evidence, flaws_added(evidence, "eval"), "medium", why, remedy)


@built_in("unsafe-deserialisation")
def unsafe_deserialisation(evidence: Evidence) -> Iterator[Finding]:
    """New code reads input with pickle, an unsafe YAML loader or their like.

    A program that loads the cache file which it wrote itself does not count.
    """
    why = "These formats can name code to run while they are read."
    remedy = "Use a format that holds only data, or the library's safe loader."
    return findings(evidence, flaws_added(evidence, "deserialisation"), "medium", why, remedy)


@built_in("weak-cryptography")
def weak_cryptography(evidence: Evidence) -> Iterator[Finding]:
    """New code hashes passwords with MD5 or SHA-1, makes guessable tokens, or uses ECB.

    Checksums, cache keys and random numbers that guard nothing do not count.
    """
    why = "What it is meant to keep secret can be guessed or worked out."
    remedy = "Use a password hash such as scrypt, the system's random source, or an AEAD mode."
    return findings(evidence, flaws_added(evidence, "cryptography"), "medium", why, remedy)
