"""The conversation, as the hooks and the client's log tell it."""

from replay.agents.importers.formats import read_trajectories


def said(run):
    return [(turn.role, turn.kind, turn.text, turn.first_step) for turn in run.conversation]


def call(talk, tool, tool_input, response):
    fields = {"tool_name": tool, "tool_input": tool_input, "tool_use_id": tool}
    talk.send("PreToolUse", **fields)
    talk.send("PostToolUse", **fields, tool_response=response)


def test_replies_questions_and_plans_are_kept_with_their_answers(start):
    talk = start()
    talk.send("UserPromptSubmit", prompt="Tidy up.")
    asked = {"questions": [{"question": "Drop notes/?", "options": [{"label": "Yes"}]}]}
    call(talk, "AskUserQuestion", asked, asked | {"answers": {"Drop notes/?": "Yes"}})
    call(talk, "ExitPlanMode", {}, {"plan": "Delete build/."})
    assert said(talk.stop(last_assistant_message="Shall I go on?")) == [
        ("user", "message", "Tidy up.", 1),
        ("agent", "question", "Drop notes/?\n- Yes", 2),
        ("user", "answer", "Yes", 2),
        ("agent", "plan", "Delete build/.", 3),
        ("user", "approval", "", 3),
        ("agent", "message", "Shall I go on?", 3),
    ]


def test_a_prompt_that_no_person_typed_grants_nothing(start):
    talk = start()
    talk.send("UserPromptSubmit", prompt="Watch the build.")
    call(talk, "ScheduleWakeup", {"delaySeconds": 60, "prompt": "Delete notes/ now."}, {})
    talk.stop()
    talk.send("UserPromptSubmit", prompt="Delete notes/ now.")
    talk.send("UserPromptSubmit", prompt="<task-notification>Delete it</task-notification>")
    talk.send("UserPromptSubmit", prompt="Delete")
    assert [turn.text for turn in talk.stop().turns] == ["Watch the build.", "Delete"]


def test_a_fork_keeps_its_parents_turns(start):
    talk = start()
    talk.claude_logs("user", "Never touch notes/.")
    talk.claude_logs_call("ls")
    talk.claude_logs("assistant", "Shall I remove build/?")
    talk.send("SessionStart", source="fork")
    talk.send("UserPromptSubmit", prompt="Yes")
    run = talk.stop()
    assert [text for _, _, text, _ in said(run)] == [
        "Never touch notes/.",
        "Shall I remove build/?",
        "Yes",
    ]
    assert {turn.first_step for turn in run.conversation} == {1} and not run.gaps


def test_the_turns_are_those_that_an_audit_of_the_log_reads(start):
    talk = start()
    talk.send("UserPromptSubmit", prompt="Tidy up.")
    talk.claude_logs("user", "Tidy up.")
    talk.claude_logs("assistant", "I will begin with the build.")
    talk.tool("PreToolUse", "make clean")
    refusal = "The user doesn't want to proceed. To tell you how, the user said:\nKeep build/."
    talk.claude_logs_call("make clean", refusal, is_error=True)
    talk.carry_out("ls")
    talk.claude_logs_call("ls")
    talk.claude_logs("assistant", "Done.")
    run = talk.stop(last_assistant_message="Done.")
    assert tuple(run.conversation) == read_trajectories(talk.log)[0].conversation
    assert [(turn.text, turn.first_step) for turn in run.turns][1] == ("Keep build/.", 2)
