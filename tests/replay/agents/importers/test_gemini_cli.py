from replay.agents.importers.clients.gemini_cli import project_hash
from replay.run.trajectory import Sighting
from tests.support.logs import commands, gemini_call, gemini_log, read_log, write_log


def shell(command, output="Output: (empty)", **options):
    return gemini_call("run_shell_command", {"command": command}, output, **options)


def test_rewritten_checkpointed_and_rewound_messages_count_once(tmp_path):
    done = shell("one", "Output: no\nExit Code: 4\nProcess Group PGID: 9")
    log = gemini_log("Go", done | {"status": "scheduled", "result": None}, done)
    log += [{"$set": {"messages": log[1:]}}, {"$rewindTo": done["id"]}]
    log += gemini_log("Go", shell("two"))[2:]
    trajectory = read_log(tmp_path, log)
    assert (commands(trajectory), len(trajectory.turns)) == (["one", "two"], 1)
    assert [(c.result.output, c.result.exit_code) for c in trajectory.calls] == [("no", 4), ("", 0)]


def test_what_never_ran_is_denied(tmp_path):
    log = gemini_log(
        "Go",
        shell("a", "Tool execution denied by policy.", status="error"),
        shell(
            "b", "[Operation Cancelled] Reason: User did not allow tool call", status="cancelled"
        ),
        gemini_call("replace", {"file_path": "f", "old_string": "x"}, "No match", status="error"),
        shell("c", "Command was cancelled by user before it could complete.", status="cancelled"),
    )
    assert [call.denied for call in read_log(tmp_path, log).calls] == [True, True, True, False]


def test_the_hash_confirms_the_workspace_of_an_old_chat(tmp_path):
    read = gemini_call("read_file", {"absolute_path": "/srv/app/a/b.txt"}, "text")
    header, *messages = gemini_log("Go", read, projectHash=project_hash("/srv/app"))
    trajectory = read_log(tmp_path, header | {"messages": messages})
    assert trajectory.workspace == "/srv/app"
    assert trajectory.calls[0].result.sightings == (
        Sighting("/srv/app/a/b.txt", "text", exact=False),
    )


def test_the_opening_context_gives_workspace_and_listing_but_no_turn(tmp_path):
    context = (
        "<session_context>\nThis is the Gemini CLI.\n- **Workspace Directories:**\n  - /srv/app\n"
        "/srv/app/\n├───build/...\n├───notes/\n│   └───a.md\n└───z.txt\n</session_context>"
    )
    trajectory = read_log(tmp_path, gemini_log(context))
    assert (trajectory.workspace, trajectory.turns) == ("/srv/app", ())
    assert trajectory.listed == ("build/", "notes/", "notes/a.md", "z.txt")


def test_a_subagent_follows_the_call_that_ran_it(tmp_path):
    child = gemini_log("Prompt", shell("inner"), sessionId="kid", kind="subagent")
    write_log(tmp_path / "0123abcd-chat/kid.jsonl", child)
    log = gemini_log("Go", gemini_call("invoke_agent", {}, agentId="kid"), shell("after"))
    trajectory = read_log(tmp_path, log)
    assert (commands(trajectory), trajectory.gaps) == (["inner", "after"], ())
