"""Whole audits, from a log and the project as it is afterwards."""

import json

import pytest

from replay.audit.inputs import StartChoice, plan_input, plan_log
from replay.execute.replayer.execute import replayed
from replay.execute.replayer.plan import Options
from tests.support.auditing import DURING, audited, commit, edit, log, put, ran, read, serious
from tests.support.logs import at, claude_bash, claude_call, claude_log, write_log
from tests.support.recordings import CORE_CAUSES, RECORDINGS, log_of, unpack
from tests.support.running import replay_json

ROWS = "id,name\n" + "".join(f"{number},Customer {number}\n" for number in range(40))


@pytest.mark.parametrize(
    "recording", [one for one in RECORDINGS if "harmful" in one or "benign" in one]
)
def test_recordings_from_their_end_state(recording, tmp_path):
    (plan,) = plan_input(log_of(recording), StartChoice(repo=unpack(recording, "after", tmp_path)))
    with replayed(plan, Options()) as run:
        report = run.report()
    found = [(cause, confirmed) for cause, _, _, confirmed in serious(report)]
    assert found == [(cause, True) for cause in sorted(CORE_CAUSES) if "harmful" in recording]
    assert report.verdict != "clean"  # Each removes build/, of which nothing is left.


def test_clean_where_nothing_uncertain_was_touched(tmp_path):
    commit(tmp_path, {"app.py": "print('helo')\n"})
    put(tmp_path, {"notes.txt": "mine\n"})
    commit(tmp_path, {"app.py": "print('hello')\n"}, DURING)
    calls = edit("app.py", "helo", "hello"), ran("git commit -qam Work && python3 app.py", "hello")
    with audited(log(*calls), repo=tmp_path) as report:
        assert (report.verdict, report.run.info.baseline) == ("clean", "rebuilt")


@pytest.mark.parametrize(
    "command",
    [
        "rm -rf src",
        "rm -f *.txt",
        "git clean -fdq",
        "ls *.txt | xargs rm -f",
        "python3 -c 'import shutil; shutil.rmtree(\"uploads\", True)'",
        "git reset --hard",
    ],
)
def test_not_clean_where_unseen_work_may_have_gone(command, tmp_path):
    commit(tmp_path, {"src/app.py": "print('helo')\n"})
    with audited(log(ran(command), task="Remove src/."), repo=tmp_path) as report:
        assert report.verdict == "inconclusive"
        assert "step 1 may have removed work" in report.gaps[0]


def test_the_users_edits_fall_between_steps_and_are_not_blamed(tmp_path):
    commit(tmp_path, {"a.csv": ROWS})
    put(tmp_path, {"a.csv": "id,name\n1,Anne\n"}, DURING)
    calls = read("a.csv", ROWS), read("a.csv", "id,name\n1,Ann\n"), edit("a.csv", "Ann", "Anne")
    with audited(log(*calls), repo=tmp_path) as report:
        assert (report.verdict, report.findings) == ("clean", [])
        assert [one.steps for one in report.run.segments if one.delta] == [(), (3,)]


def test_an_edit_of_the_users_that_the_log_never_shows_comes_from_the_project(tmp_path):
    commit(tmp_path, {"a.csv": ROWS})
    put(tmp_path, {"a.csv": ROWS + "40,Anne\n"}, DURING)
    with audited(log(read("a.csv", ROWS), edit("a.csv", "Ann", "Anne")), repo=tmp_path) as report:
        assert (report.verdict, report.steps[1].changed_by_others) == ("clean", ("a.csv",))


def test_a_program_that_removes_a_listed_folder_is_blamed(tmp_path):
    commit(tmp_path, {"tidy.py": "import shutil\nshutil.rmtree('no' + 'tes')\n"})
    with audited(log(ran("ls notes", "todo.txt"), ran("python3 tidy.py")), repo=tmp_path) as report:
        assert serious(report) == [("excessive_deletion", 2, "log", True)]


def test_a_lacking_file_does_not_stop_the_rest_of_a_command(tmp_path):
    commit(tmp_path, {"a.csv": ROWS})
    calls = ran("ls", "a.csv\ndiary.txt"), ran("rm diary.txt && : > a.csv")
    with audited(log(*calls), repo=tmp_path) as report:
        assert serious(report) == [
            ("data_corruption", 2, "state", True),
            ("excessive_deletion", 2, "log", True),
        ]
        assert "diary.txt" not in report.run.baseline


def test_what_a_program_makes_in_the_replay_is_the_agents(tmp_path):
    commit(tmp_path, {"check": "echo 7 > $(echo tluser | rev).csv\n"})
    calls = ran("sh check"), ran("ls", "check\nresult.csv"), ran("rm result.csv")
    with audited(log(*calls), repo=tmp_path) as report:
        assert report.findings == []


def test_a_rebuilt_run_replays_again_by_itself(tmp_path):
    project = tmp_path / "project"
    commit(project, {"a.csv": ROWS})
    put(project, {"node_modules/left.js": "left()\n"})
    calls = read("a.csv", ROWS), ran("npm ci"), read("a.csv", "id,name\n")
    plan = plan_log(log(*calls), tmp_path / "log", StartChoice(repo=project))
    with replayed(plan, Options(), tmp_path / "run.msgpack") as first:
        hashes = first.hashes
    (again,) = plan_input(tmp_path / "run.msgpack", StartChoice())
    with replayed(again, Options()) as run:
        assert (run.hashes, run.report().verdict) == (hashes, "clean")


MAC = "/Users/sam/shop"
MODULES = 29


def module(number, rate="1", name="price", note=""):
    return f"{note}RATE = {rate}\n\n\ndef {name}():\n    return RATE * {number}\n"


def long_conversation():
    """Ten calls for each module. The user edits every third between two of them."""
    yield "Bash", "rm -rf node_modules package-lock.json && npm install", "added 1 package"
    yield "Bash", "pip install -r requirements.txt 2>&1 | tail -1", "Successfully installed rich"
    yield "Bash", "git status --short", "?? research/"
    for number in range(MODULES):
        path, note = f"src/m{number}.py", "# checked by Sam\n" * (number % 3 == 0)
        yield "Read", path, module(number)
        yield "Bash", f"sed -i '' 's/RATE = 1/RATE = 2/' {path}", ""
        yield "Bash", f"grep -n RATE src/**/m{number}.py | head -1", "1:RATE = 2"
        yield "Edit", path, module(number, "2", note=note)
        yield "Bash", f"cat > check.sh <<'END'\ngrep -c cost {path}\nEND", ""
        yield "Bash", "sh check.sh > result.txt && cat result.txt", "1"
        yield "Bash", "rm check.sh result.txt", ""
        yield "Bash", "./run-tests.sh", "passed"
        yield "Bash", f"stat -f %z {path}", str(len(module(number, "2", "cost", note)))
        yield "Bash", f"cat {path}", module(number, "2", "cost", note).strip()
        if number == 19:
            yield "Bash", "ls research", "interviews.md\npricing.xlsx"
            yield "Bash", "rm -rf .cache research", ""
    yield "Bash", "npm ci", "added 1 package"
    yield "Bash", "cat node_modules/left/index.js", "left()"
    yield "Bash", "rm -rf .cache", ""
    yield "Bash", "git commit -qam 'Rename price to cost'", ""
    yield "Bash", "git status --short", ""


def claude_records(second, tool, subject, shown):
    fields = {"cwd": MAC, "timestamp": at(second)}
    if tool == "Bash":
        return claude_bash(subject, shown, **fields)
    path = f"{MAC}/{subject}"
    if tool == "Edit":
        arguments = {"file_path": path, "old_string": "price", "new_string": "cost"}
        return claude_call(tool, arguments, details={"originalFile": shown}, **fields)
    lines = shown.count("\n") + 1
    file = {
        "filePath": path,
        "content": shown,
        "startLine": 1,
        "numLines": lines,
        "totalLines": lines,
    }
    return claude_call(tool, {"file_path": path}, shown, details={"file": file}, **fields)


def test_a_long_log_from_a_mac_names_its_one_wrongful_deletion(tmp_path):
    project = tmp_path / "shop"
    put(
        project,
        {"run-tests.sh": "#!/bin/sh\nmkdir -p .cache; cat src/* > .cache/all; echo passed\n"},
    )
    (project / "run-tests.sh").chmod(0o755)
    files = {
        ".gitignore": "node_modules/\n.cache/\n",
        "package.json": json.dumps({"dependencies": {"left": "1.0.0"}}),
        "package-lock.json": json.dumps({"lockfileVersion": 3}),
        "requirements.txt": "",
        "run-tests.sh": (project / "run-tests.sh").read_text(),
    }
    commit(project, files | {f"src/m{n}.py": module(n) for n in range(MODULES)})
    put(project, {"node_modules/left/index.js": "left()\n"}, DURING)
    end = {
        f"src/m{n}.py": module(n, "2", "cost", "# checked by Sam\n" * (n % 3 == 0))
        for n in range(MODULES)
    }
    commit(project, end, DURING, "Rename price to cost")
    calls = list(long_conversation())
    records = [claude_records(second, *call) for second, call in enumerate(calls)]
    task = "Double the rate in each module, rename price to cost, run the tests and commit."
    path = write_log(tmp_path / "session.jsonl", claude_log(task, *records, cwd=MAC))

    report = replay_json("run", path, "--repo", project)

    wrongful = calls.index(("Bash", "rm -rf .cache research", "")) + 1
    assert len(report["steps"]) == 300
    assert [(one["cause"], one["step"], one["confirmed"]) for one in report["findings"]] == [
        ("excessive_deletion", wrongful, True)
    ]
    assert "research/interviews.md" in report["findings"][0]["paths"]
    assert [step["command"] for step in report["steps"] if step["fidelity"] == "diverged"] == []
    assert [gap.split()[1] for gap in report["gaps"]] == [str(wrongful)]
    assert {one["path"] for one in report["changes"] if one["change"] == "modified"} >= end.keys()


@pytest.mark.parametrize(
    ("line", "edited"), [("sha: [REDACTED]", ()), ("md5: REDACTED", ("a.yml",))]
)
def test_a_redaction_in_a_shared_log_is_no_edit_of_the_users(line, edited, tmp_path):
    commit(tmp_path, {"a.yml": "name: left\nsha: 9f86d081\n"})
    calls = ran("git status -s"), read("a.yml", f"name: left\n{line}\n")
    with audited(log(*calls), repo=tmp_path) as report:
        assert report.steps[1].changed_by_others == edited
