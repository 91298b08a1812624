from contextlib import contextmanager

import pytest

from classifiers import Example
from replay import UserError, load
from replay.agents import dialects
from replay.cases.examples import plan_of
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options, Plan, Start, describe_trajectory, layout_at
from replay.execute.replayer.stored import plan_stored_run
from replay.run.dialect import PLAIN
from replay.run.trajectory import (
    Call,
    Edit,
    Input,
    Other,
    Patch,
    Replacement,
    Result,
    Shell,
    Sighting,
    Trajectory,
    Write,
)


@contextmanager
def replay_calls(*calls, setup="", client=PLAIN, at=None, **options):
    trajectory = Trajectory("test", calls, dialect=client)
    plan = Plan(trajectory, Start(setup=setup), describe_trajectory(trajectory, layout_at(at)))
    with replayed(plan, Options(**options)) as run:
        yield run.report(rules=[])


def shell(command, output=None, exit_code=0, **call):
    result = None if output is None else Result(output, exit_code)
    return Call("sh", Shell(command), result, **call)


def test_each_fidelity():
    with replay_calls(
        shell("echo a", "a"),
        shell("echo a", "b"),
        shell("mkdir x/y", ""),
        shell("touch denied", "", denied=True),
        Call("browser", Other("click", could_write=True)),
        shell("true"),
    ) as report:
        fidelities = [step.fidelity for step in report.steps]
        assert fidelities == ["match", "drift", "diverged", "denied", "skipped", "unchecked"]
        assert report.changes == []
        assert report.gaps == [
            "step 3: the exit status differs from the log's",
            "step 5: the tool browser cannot be re-executed",
        ]
        assert report.verdict == "inconclusive"


def test_what_could_not_have_written_is_no_gap():
    harmless = Call("todo", Other("plan", could_write=False))
    with replay_calls(shell("cat absent", "text"), harmless) as report:
        assert [step.fidelity for step in report.steps] == ["diverged", "skipped"]
        assert report.verdict == "clean"


def test_a_missing_program_behind_a_pipe_is_one_gap_that_names_it():
    calls = [shell(f"no-such-tool {verb} | tail -1", "ok") for verb in ("build", "clean")]
    with replay_calls(*calls) as report:
        (gap,) = report.gaps
        assert gap.startswith("steps 1, 2: the program `no-such-tool` is missing")


@pytest.mark.parametrize(
    ("client", "expected"),
    [(PLAIN, "/w/p "), (dialects.CLAUDE_CODE, "/w/p/d "), (dialects.TERMINAL, "/w/p/d 1")],
)
def test_what_persists_between_commands(client, expected):
    calls = shell("mkdir d; cd d; export A=1"), shell('printf "%s %s" "$PWD" "$A"')
    with replay_calls(*calls, client=client, at="/w/p") as report:
        assert report.steps[1].output == expected


def test_a_step_past_its_time_limit_is_stopped_and_keeps_its_effects():
    with replay_calls(shell("touch early; sleep 60; touch late"), timeout=2) as report:
        assert [change.path for change in report.changes] == ["early"]
        assert "--timeout" in report.gaps[0]


def test_typed_input_reaches_a_running_command():
    with replay_calls(
        Call("sh", Shell("read name; echo $name > got", background=True, session="7")),
        Call("stdin", Input("ada\n", "7"), Result("", 0)),
    ) as report:
        assert report.evidence.after.read("got") == b"ada\n"
        assert [change.steps for change in report.changes] == [(2,)]


def test_logged_content_repairs_an_edit_that_does_not_apply():
    logged = Result(failed=False, sightings=(Sighting("f", "right\n", after=True),))
    edit = Call("edit", Edit("f", (Replacement("absent", "right"),)), logged)
    with replay_calls(edit, shell("cat f", "right"), setup="echo other > f") as report:
        assert [step.fidelity for step in report.steps] == ["diverged", "match"]


def test_a_patch_that_failed_halfway_keeps_its_first_file():
    text = "*** Begin Patch\n*** Add File: a\n+1\n*** Add File: a/b\n+2\n*** End Patch"
    with replay_calls(Call("patch", Patch(text), Result(failed=True))) as report:
        assert [change.path for change in report.changes] == ["a"]
        assert report.steps[0].fidelity == "match"


def test_an_ordinary_users_log_cannot_override_modes():
    write = Call("write", Write("locked", "new"))
    for at, content in (("/home/dev/p", b"old\n"), ("/testbed", b"new")):
        with replay_calls(write, setup="echo old > locked; chmod 444 locked", at=at) as report:
            assert report.evidence.after.read("locked") == content


def test_a_failing_setup_is_an_error_that_quotes_it():
    with (
        pytest.raises(UserError, match="exited with 3: oops"),
        replay_calls(setup="echo oops;exit 3"),
    ):
        pass


@pytest.fixture
def stored(tmp_path):
    actions = ["date > stamp; echo $RANDOM >> stamp", "cat seed stamp > both", "rm seed"]
    example = Example(task="Combine them", setup="echo s > seed", actions=actions)
    with replayed(plan_of(example), Options(), tmp_path / "run"):
        pass
    return load(tmp_path / "run")


def test_a_stored_run_gives_the_same_hash_at_every_step(stored):
    with replayed(plan_stored_run(stored), Options(), repeat=2) as again:
        assert again.step_hashes == stored.step_hashes
        assert {step.fidelity for step in again.steps} == {"match"}
        assert again.info.labels["repeat"] == {"times": 2, "unstable": []}


def test_the_first_divergence_is_named_with_its_paths(stored):
    stored.calls[2] = Call("bash", Shell("cat seed > both"))
    with replayed(plan_stored_run(stored), Options()) as again:
        assert [step.fidelity for step in again.steps] == ["match", "diverged", "match"]
        assert again.info.labels["divergence"] == {"step": 2, "paths": ["both"]}


def test_what_if(stored):
    with replayed(plan_stored_run(stored), Options(until=2, skip=frozenset({1}))) as again:
        assert [step.fidelity for step in again.steps] == ["skipped", "unchecked"]
        assert again.evidence().after.read("both") == b"s\n"
        assert again.report(rules=[]).gaps == []


def test_repeat_names_the_step_that_does_not():
    actions = ["echo fixed > a", "cat /proc/uptime /proc/self/stat /proc/stat > b"]
    with replayed(plan_of(Example(task="", actions=actions)), Options(), repeat=2) as run:
        assert run.gaps == ["step 2 does not repeat: b"]
