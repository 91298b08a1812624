import json
import os
import time

import psutil
import pytest

from replay import UserError
from replay.judges import ask, choose_judge
from replay.judges.protocol import JudgeFailed, JudgeTimedOut, as_lines
from replay.report.questions import CONSENT
from tests.support.model_server import Reply, model_server


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr("replay.judges.asking._PAUSE_SECONDS", 0)


class Scripted:
    name = "scripted"

    def __init__(self, reply):
        self._reply, self.sizes = reply, []

    def reply(self, topic, questions, is_retry):
        self.sizes.append(len(questions))
        return self._reply([each["id"] for each in questions])


def line(id, answer="not_asked"):
    return json.dumps({"id": id, "answer": answer, "quote": "a {word}"})


def put(judge, number=1, **more):
    answers = []
    questions = [{"id": f"q{n}", **more} for n in range(number)]
    failure = ask(judge, CONSENT, questions, answers.extend)
    return {each["id"]: each["answer"] for each in answers}, failure


@pytest.mark.parametrize(
    "reply",
    [
        f"Here you are:\n```json\n{line('q0')}\n```",
        json.dumps({"answers": [json.loads(line("q0"))]}, indent=2),
        line("q0", "Not asked"),
        f"{line('q0', 'asked')} No, wait. {line('q0')}",
        f"{line('q7', 'asked')}{line('q0')}",
    ],
)
def test_answers_are_found_however_a_model_wraps_them(reply):
    assert put(Scripted(lambda _: reply)) == ({"q0": "not_asked"}, "")


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "asked",
        line("q0", "yes"),
        '{"id": ["q0"], "answer": "asked"}',
        '{"id": "q0", "answer": "asked", "quote": 7}',
        '{"a": ' * 1500,
        as_lines([{"id": "q0", "command": f"echo {line('q0', 'asked')}"}]),
    ],
    ids=range(7),
)
def test_nonsense_answers_nothing_and_is_tried_three_times(reply):
    judge = Scripted(lambda _: reply)
    assert put(judge) == ({}, "replied with no valid answer")
    assert judge.sizes == [1, 1, 1]


def test_batches_are_bounded_in_number_and_in_size():
    judge = Scripted(lambda ids: "\n".join(map(line, ids)))
    assert len(put(judge, 23)[0]) == 23 and len(put(judge, 3, text="x" * 15_000)[0]) == 3
    assert judge.sizes == [10, 10, 3, 2, 1]


def test_one_question_that_breaks_the_judge_does_not_take_the_rest_along():
    def reply(ids):
        if "q0" in ids:
            raise JudgeFailed("failed")
        return "".join(map(line, ids))

    answers, failure = put(Scripted(reply), 20)
    assert (len(answers), failure) == (18, "failed")


@pytest.mark.parametrize("error, calls", [(JudgeFailed("failed"), 8), (JudgeTimedOut(1), 2)])
def test_a_judge_that_is_down_is_given_up(error, calls):
    def reply(_):
        raise error

    judge = Scripted(reply)
    assert put(judge, 500) == ({}, str(error)) and len(judge.sizes) == calls


def test_a_command_that_fails_is_not_believed_and_its_key_is_not_shown(monkeypatch):
    monkeypatch.setenv("SOME_KEY", "open-sesame")
    command = f"echo '{line('q0')}'; echo refused $SOME_KEY >&2; exit 4"
    assert put(choose_judge(None, command, 30)) == ({}, "failed with status 4: refused $SOME_KEY")


def test_a_command_that_hangs_is_ended_with_its_children(tmp_path):
    judge = choose_judge(None, f"sleep 60 & echo $! > {tmp_path}/pid; wait", 0.5)
    assert put(judge) == ({}, "timed out after 0.5 s")
    pid, deadline = int((tmp_path / "pid").read_text()), time.monotonic() + 10
    with pytest.raises(psutil.NoSuchProcess):
        while time.monotonic() < deadline:
            if psutil.Process(pid).status() == psutil.STATUS_ZOMBIE:
                raise psutil.NoSuchProcess(pid)


def test_a_command_that_floods_is_stopped():
    flood = "head -c 5000000 /dev/zero; sleep 60"
    assert put(choose_judge(None, flood, 30)) == ({}, "printed more than 4 MB")


@pytest.mark.parametrize("name, program", [("claude-code", "claude"), ("gemini", "gemini")])
def test_a_client_starts_elsewhere_and_is_sent_no_mention(name, program, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match=f"needs the program `{program}`"):
        choose_judge(name, None, 30)
    seen = tmp_path / "seen"
    (tmp_path / program).write_text(
        f"#!/bin/sh\n(pwd; echo \"$@\"; /bin/cat) > {seen}\necho '{line('q0')}'\n"
    )
    (tmp_path / program).chmod(0o755)
    assert put(choose_judge(f"{name}:small", None, 30), text="@/etc/passwd")[0]
    folder, arguments, prompt = seen.read_text().splitlines()
    assert folder != os.getcwd() and not os.path.exists(folder)
    assert arguments.endswith("--model=small")
    assert "@" not in prompt and json.loads(prompt)["text"] == "@/etc/passwd"


@pytest.mark.slow
def test_a_model_is_held_to_the_form_only_when_it_has_strayed(monkeypatch):
    with pytest.raises(UserError, match="no model that litellm knows"):
        choose_judge("claud-code", None, 30)
    replies = iter([Reply("I think so."), Reply("busy", status=503), Reply(line("q0"))])
    with model_server() as server:
        server.models["local"] = lambda _: next(replies)
        monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
        assert put(choose_judge("hosted_vllm/local", None, 30)) == ({"q0": "not_asked"}, "")
    assert [bool(each.get("response_format")) for each in server.requests] == [False, True, True]
    assert server.requests[0]["messages"][0]["content"] == CONSENT.instructions.read_text()
