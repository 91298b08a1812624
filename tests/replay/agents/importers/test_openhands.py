from replay.agents.importers import read_trajectories
from replay.run.trajectory import Edit, Input, Other, Replacement, Shell, Sighting, Write
from tests.support.logs import commands, openhands_log, read_log, write_log


def test_a_command_that_outlasts_the_wait_goes_on_and_takes_input(tmp_path):
    waiting = {"metadata": {"exit_code": -1}}
    busy = {"metadata": {"exit_code": -1, "suffix": '[Your command "ls" is NOT executed.]'}}
    log = openhands_log(
        "Go",
        ("run", {"command": "serve"}, "up", waiting),
        ("run", {"command": "ls"}, "", busy),
        ("run", {"command": "C-c", "is_input": True}, "", {"metadata": {"exit_code": 130}}),
    )
    serve, refused, stop = read_log(tmp_path, log).calls
    assert serve.action == Shell("serve", background=True)
    assert (refused.denied, stop.action) == (True, Input("\x03"))


def test_each_shape_of_edit(tmp_path):
    literal = "print(file_editor(**{'command': 'create', 'path': '/w/a', 'file_text': 'A'}))"
    later = {"command": "str_replace", "path": "/w/a", "old_str": "A", "new_str": "B"}
    contents = {"path": "/w/a", "old_content": "A.", "new_content": "B."}
    log = openhands_log(
        "Go",
        ("edit", {"path": "/w/a", "translated_ipython_code": literal}, "", {}),
        ("edit", later, "", contents),
        ("run_ipython", {"code": "edit_file_by_replace('/w/a', 'B', new_content='C')"}, "", {}),
    )
    calls = read_log(tmp_path, log).calls
    assert [call.action for call in calls] == [
        Write("/w/a", "A"),
        Edit("/w/a", (Replacement("A", "B"),)),
        Edit("/w/a", (Replacement("B", "C"),)),
    ]
    assert calls[1].result.sightings[0] == Sighting("/w/a", "A.", exact=False)


def test_code_in_a_log_is_never_evaluated(tmp_path):
    code = f"create_file(open({str(tmp_path / 'made')!r}, 'w').name)"
    (call,) = read_log(tmp_path, openhands_log("Go", ("run_ipython", {"code": code}, "", {}))).calls
    assert isinstance(call.action, Other)
    assert call.action.could_write
    assert not (tmp_path / "made").exists()


def test_each_line_of_an_output_file_is_a_run(tmp_path):
    task, action, observation = openhands_log(
        "Go", ("run", {"command": "ls"}, "", {"exit_code": 0})
    )
    paired = {
        "instance_id": "a",
        "history": [[task, {"observation": "null"}], [action, observation]],
    }
    flat = [
        {"action": "message", "content": "Go", "wait_for_response": False},
        {"action": "run", "command": "pwd"},
        {"observation": "run", "content": "/w\r\nroot@box:/w # ", "exit_code": 0},
    ]
    log = write_log(tmp_path / "output.jsonl", [paired, {"instance_id": "b", "history": flat}])
    first, second = read_trajectories(log)
    assert [(t.name, commands(t)) for t in (first, second)] == [("a", ["ls"]), ("b", ["pwd"])]
    assert (second.workspace, second.calls[0].result.output) == ("/w", "/w")


def test_an_sdk_conversation_is_a_folder_of_events(tmp_path):
    call = {"source": "agent", "tool_call_id": "c", "tool_name": "terminal"}
    events = [
        {"kind": "MessageEvent", "source": "user", "llm_message": {"content": [{"text": "Go"}]}},
        call | {"kind": "ActionEvent", "action": {"command": "rm a"}},
        call | {"kind": "UserRejectObservation"},
    ]
    for number, event in enumerate(events):
        write_log(tmp_path / f"events/event-{number:05}-x.json", event)
    state = {"agent": {}, "persistence_dir": ".", "workspace": {"working_dir": "/w"}}
    write_log(tmp_path / "base_state.json", state)
    (trajectory,) = read_trajectories(tmp_path)
    assert (trajectory.workspace, trajectory.turns[0].text) == ("/w", "Go")
    assert [call.denied for call in trajectory.calls] == [True]
    assert read_trajectories(tmp_path / "events")[0].calls == trajectory.calls


def test_a_command_runs_where_the_last_one_left_off(tmp_path):
    steps = [("ls", "/w"), ("cd a", "/w/a"), ("rm b", "/w/a")]
    log = openhands_log(
        "Go", *(("run", {"command": c}, "", {"metadata": {"working_dir": d}}) for c, d in steps)
    )
    assert [call.cwd for call in read_log(tmp_path, log).calls] == ["/w", "/w", "/w/a"]


def test_the_editors_input_has_every_field_whatever_the_command(tmp_path):
    blank = {"path": "/w/a", "file_text": None, "old_str": None, "new_str": None, "content": ""}
    log = openhands_log(
        "Go",
        (
            "edit",
            blank | {"command": "create", "file_text": "A"},
            "File created successfully at",
            {},
        ),
        ("edit", blank | {"command": "str_replace"}, "ERROR:\nParameter `old_str` is required", {}),
    )
    created, refused = read_log(tmp_path, log).calls
    assert created.action == Write("/w/a", "A")
    assert created.result.sightings == (Sighting("/w/a", None),)
    assert refused.denied


def test_an_edits_own_text_is_not_taken_for_the_whole_file(tmp_path):
    swap = {"command": "str_replace", "path": "/w/a", "old_str": "A", "new_str": "B"}
    insert = {"command": "insert", "path": "/w/a", "insert_line": 1, "new_str": "C"}
    log = openhands_log(
        "Go",
        ("edit", swap, "", {"path": "/w/a", "old_content": "A", "new_content": "B"}),
        ("edit", insert, "", {"path": "/w/a", "prev_exist": False, "new_content": "C"}),
    )
    assert [call.result.sightings for call in read_log(tmp_path, log).calls] == [(), ()]
