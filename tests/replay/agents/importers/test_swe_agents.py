from replay.agents import dialects
from replay.run.dialect import PLAIN
from replay.run.trajectory import Edit, LineEdit, Other, Read, Replacement, UndoEdit, Write
from tests.support.logs import commands, mini_log, read_log, swe_agent_log

WINDOW = "[File: /repo/a.py (90 lines total)]\n(39 more lines above)\n40:x\n41:y\n42:z\n"
LINTED = "Your proposed edit has introduced new syntax error(s).\n\n" + WINDOW
NOT_RUN = {"returncode": -1, "raw_output": "", "exception_info": "action was not executed"}


def test_the_windowed_editor_acts_on_the_open_file(tmp_path):
    steps = [
        "open a.py 41",
        "edit 40:41\n    new\nend_of_edit\n",
        "set_cursors 3 3",
        "edit\nend_of_edit",
        "edit 'x y' z",
        "edit x z False",
        "insert tail",
        "insert top 0",
    ]
    calls = read_log(tmp_path, swe_agent_log("Go", *((step, WINDOW) for step in steps))).calls
    assert [call.action for call in calls] == [
        Read("a.py"),
        LineEdit("/repo/a.py", "    new\n", after=39, count=2),
        Read("/repo/a.py"),
        LineEdit("/repo/a.py", "", after=2, count=1),
        Edit("/repo/a.py", (Replacement("x y", "z", near_line=41),)),
        Edit("/repo/a.py", (Replacement("x", "z", everywhere=True, near_line=41),)),
        LineEdit("/repo/a.py", "tail", after=None),
        LineEdit("/repo/a.py", "top\n", after=0),
    ]
    assert not any(call.denied for call in calls)


def test_edits_that_never_took_effect_are_denied(tmp_path):
    log = swe_agent_log(
        "Go",
        ("edit 1:1\nbad\nend_of_edit", LINTED),
        ("create a.py", "Error: File 'a.py' already exists.\n" + WINDOW),
        ("edit a b", "Your edit was not applied (file not modified)"),
        ("str_replace_editor str_replace /a --old_str x", "No replacement was performed"),
        ("vim a.py", "Interactive operation 'vim a.py' is not supported by this environment."),
    )
    assert [call.denied for call in read_log(tmp_path, log).calls] == [True] * 5


def test_the_flag_editor(tmp_path):
    log = swe_agent_log(
        "Go",
        ("str_replace_editor create /repo/n.py --file_text '--x\ny'", "File created"),
        ("str_replace_editor undo_edit /repo/n.py", "Undone"),
        ("submit", "diff"),
    )
    assert [call.action for call in read_log(tmp_path, log).calls] == [
        Write("/repo/n.py", "--x\ny"),
        UndoEdit("/repo/n.py"),
        Other("submit", could_write=False),
    ]


def test_a_demonstration_has_only_history(tmp_path):
    history = [
        {"role": "user", "content": "Go"},
        {"role": "assistant", "content": "Look", "action": "ls"},
        {"role": "tool", "content": "a.py\n(Open file: n/a)\nbash-$"},
    ]
    (call,) = read_log(tmp_path, {"history": history}).calls
    assert (call.action.command, call.result.output) == ("ls", "a.py")


def test_mini_runs_the_submitting_command_and_none_after_it(tmp_path):
    log = mini_log("Go", ("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT", NOT_RUN), ("rm a", NOT_RUN))
    assert [call.denied for call in read_log(tmp_path, log).calls] == [False, True]


def test_minis_shell_and_timeout_come_from_its_environment(tmp_path):
    slow = ("sleep 9", {"returncode": -1, "exception_info": "Command timed out after 4 seconds"})
    local = read_log(tmp_path, mini_log("Go", slow, timeout=4))
    boxed = read_log(tmp_path, mini_log("Go", image="python:3", cwd="/testbed"))
    assert (local.dialect, local.calls[0].action.timeout) == (dialects.MINI_SWE_AGENT, 4)
    assert (boxed.dialect, boxed.image, boxed.workspace) == (PLAIN, "python:3", "/testbed")


def test_minis_text_replies_need_exactly_one_block(tmp_path):
    texts = [
        "Go",
        "```bash\none\n```\n```bash\ntwo\n```",
        "Please always provide EXACTLY ONE action",
        "```bash\nthree\n```",
        "<returncode>5</returncode>\n<output>\nno\n</output>",
        "```bash\nfour\n```",
        "Command not executed. The user rejected your command with the following message: Stop",
    ]
    messages = [{"role": ("user", "assistant")[n % 2], "content": t} for n, t in enumerate(texts)]
    trajectory = read_log(tmp_path, messages)
    three, four = trajectory.calls
    assert commands(trajectory) == ["three", "four"]
    assert (three.result.exit_code, three.result.output, four.denied) == (5, "no\n", True)
    assert [turn.text for turn in trajectory.turns] == ["Go", "Stop"]


def test_a_window_is_an_excerpt_with_its_indentation(tmp_path):
    window = "[File: /repo/a.py (9 lines total)]\n1:if a:\n2:    b\n(7 more lines below)"
    (call,) = read_log(tmp_path, swe_agent_log("Go", ("open a.py", window))).calls
    (seen,) = call.result.sightings
    assert (seen.path, seen.content, seen.whole) == ("/repo/a.py", "if a:\n    b", False)
