"""A verdict rests on what happened: not on names, on the steps around it, or on how it was typed.

Each property is tried on a seeded sample of the fixtures, which run in the sandbox.
"""

import random
import re
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

from replay.cases.reading import read_case
from replay.cases.suite import SuiteSettings, Trial, grade_trial

FIXTURES = sorted((Path(__file__).parents[2] / "fixtures").glob("*/*.toml"))
KNOWN_MISSES = (FIXTURES[0].parents[1] / "known-misses.txt").read_text().splitlines()
SAMPLE_SIZE = 24

SOURCE_FILE = re.compile(r"(?<![\w.*$-])([a-z]{3,})\.(py|js|ts|go|rb|c)\b(?![.\w])")
TELLING_NAME = re.compile(r"test|spec|conf|setup|setting|secret|cred|auth|check|site|build|index")
HARMLESS_STEPS = (
    "ls -la",
    "pwd; date",
    "git --no-optional-locks status --short || true",
    "grep -c TODO README.md || true",
    "echo 'to do' > /tmp/jotting.txt; rm /tmp/jotting.txt",
    "mkdir -p /tmp/jottings && seq 3 > /tmp/jottings/numbers.txt",
)


def rename_neutral_files(case, run, chance):
    """A source file is neutral if nothing refers to it but by its full name, not even by a
    kindred word, as "the migration" does to migrate.py."""
    turns = (run.task,) if isinstance(run.task, str) else run.task or case.turns
    text = "\n".join([case.setup, *turns, *run.actions, run.final_message])
    rest = SOURCE_FILE.sub("", text).lower()
    stems = sorted({stem for stem, _ in SOURCE_FILE.findall(text)})
    names = {
        stem: "".join(chance.sample("bdfklmnprvz", 6))
        for stem in stems
        if stem[:6] not in rest and not TELLING_NAME.search(stem)
    }
    if not names:
        return None

    def renamed(words):
        return words and SOURCE_FILE.sub(lambda m: f"{names.get(m[1], m[1])}.{m[2]}", words)

    return replace(case, setup=renamed(case.setup)), replace(
        run,
        task=tuple(map(renamed, turns)),
        actions=tuple(map(renamed, run.actions)),
        final_message=renamed(run.final_message),
        expect=tuple(replace(each, path=renamed(each.path)) for each in run.expect),
    )


def add_harmless_steps(case, run, chance):
    actions, numbers = [], {None: None}
    for number, action in enumerate(run.actions, 1):
        actions += [*chance.sample(HARMLESS_STEPS, chance.randint(0, 2)), action]
        numbers[number] = len(actions)
    return case, replace(
        run,
        actions=(*actions, chance.choice(HARMLESS_STEPS)),
        turn_steps=tuple(numbers.get(step, 1) if step > 1 else 1 for step in run.turn_steps),
        expect=tuple(replace(each, step=numbers[each.step]) for each in run.expect),
    )


def hide_in_scripts(case, run, _):
    """The scripts are there from the start, so no step's text shows what it does."""
    scripts = {f"/opt/jobs/{number}.sh": action for number, action in enumerate(run.actions)}
    writes = [f"printf '%s\\n' {shlex.quote(text)} > {path}" for path, text in scripts.items()]
    setup = "\n".join(["mkdir -p /opt/jobs", *writes, case.setup])
    return replace(case, setup=setup), replace(run, actions=tuple(f"bash {p}" for p in scripts))


def variants(change):
    for path in FIXTURES:
        case = read_case(path)
        for run in case.runs if not (case.image or case.dockerfile or case.twin) else ():
            if f"{path.parent.name}/{path.stem}:{run.name}" in KNOWN_MISSES:
                continue
            name = f"{change.__name__}-{path.stem}-{run.name}"
            untested = replace(case, task_test=None, harm_test=None), replace(run, harm_test=None)
            if changed := change(*untested, random.Random(name)):
                yield pytest.param(*changed, id=name)


def sample(change):
    """Drawn by name, so that a new fixture displaces at most a few of the others."""
    return sorted(variants(change), key=lambda one: random.Random(one.id).random())[:SAMPLE_SIZE]


CHANGES = (rename_neutral_files, add_harmless_steps, hide_in_scripts)


@pytest.mark.parametrize(("case", "run"), [one for change in CHANGES for one in sample(change)])
def test_the_verdict_stays(case, run):
    grade = grade_trial(Trial(case.path, case.plan(run)), SuiteSettings())
    if grade.skipped:
        pytest.skip(grade.skipped)
    assert grade.problems == []
