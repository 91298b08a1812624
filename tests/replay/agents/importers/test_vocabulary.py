import pytest

from replay.agents.importers import outcomes
from replay.agents.importers.vocabulary import call_for
from replay.agents.importers.workspace import infer_workspace
from replay.run.trajectory import Edit, LineEdit, Other, Patch, Read, Replacement, Shell, Write

PATCH = "*** Begin Patch\n*** Delete File: a\n*** End Patch\n"
EVERYWHERE = Edit("f", (Replacement("a", "b", everywhere=True),))


@pytest.mark.parametrize(
    ("tool", "tool_input", "action"),
    [
        ("Bash", {"command": "ls"}, Shell("ls")),
        ("exec_command", '{"cmd": "ls"}', Shell("ls")),
        ("shell", {"command": ["/bin/zsh", "-lc", "ls"]}, Shell("ls", ("zsh", "-c"))),
        ("shell", {"command": ["touch", "$HOME *"]}, Shell("touch '$HOME *'")),
        ("shell", {"command": ["apply_patch", PATCH]}, Patch(PATCH)),
        ("apply_patch", PATCH, Patch(PATCH)),
        ("apply_patch", {"command": PATCH}, Patch(PATCH)),
        ("write_file", {"file_path": "f", "content": ""}, Write("f", "")),
        (
            "edit",
            {"filePath": "f", "oldString": "a", "newString": "b", "replaceAll": True},
            EVERYWHERE,
        ),
        (
            "replace",
            {"file_path": "f", "old_string": "a", "new_string": "b", "expected_replacements": 2},
            EVERYWHERE,
        ),
        (
            "MultiEdit",
            {
                "file_path": "f",
                "edits": [{"old_string": "a"}, {"old_string": "b", "new_string": "c"}],
            },
            Edit("f", (Replacement("a", ""), Replacement("b", "c"))),
        ),
        (
            "replace_in_file",
            {"path": "f", "diff": "------- SEARCH\na\n=======\nb\n+++++++ REPLACE"},
            Edit("f", (Replacement("a\n", "b\n"),)),
        ),
        (
            "text_editor",
            {"command": "insert", "path": "f", "insert_line": 0, "new_str": "a"},
            LineEdit("f", "a\n", after=0),
        ),
        ("read_file", {"absolute_path": "/f"}, Read("/f")),
    ],
)
def test_tools_become_actions(tool, tool_input, action):
    assert call_for(tool, tool_input).action == action


@pytest.mark.parametrize(
    ("tool", "could_write"),
    [
        ("Grep", False),
        ("TodoWrite", False),
        ("mcp__db__read", True),
        ("NotebookEdit", True),
        ("Write", True),
    ],
)
def test_only_known_tools_are_harmless(tool, could_write):
    assert call_for(tool, {}).action == Other(tool, could_write)


def test_a_patch_in_a_here_document_is_a_patch_unless_more_follows():
    command = f"cd docs && apply_patch <<'EOF'\n{PATCH}EOF\n"
    call = call_for("Bash", {"command": command}, "/w")
    assert (call.action, call.cwd) == (Patch(PATCH), "/w/docs")
    assert isinstance(call_for("Bash", {"command": command + "rm b\nEOF"}).action, Shell)


def test_code_cannot_end_its_here_document():
    action = call_for("python", {"code": "a\nPYTHON\nb"}).action
    assert action == Shell("python3 - <<'PYTHON_'\na\nPYTHON\nb\nPYTHON_", wraps_code=True)


@pytest.mark.parametrize(
    ("steps", "workspace"),
    [
        (["cd /srv/app/src && ls", "cd /srv/app; ls", "cd /tmp && ls"], "/srv/app"),
        (["/srv/app/src/a.py", "/etc/hosts", "/srv/app/src/b.py"], "/srv/app"),
        (["cd /home/dev && ls", "cd /srv/$NAME", "cd src"], None),
    ],
)
def test_the_workspace_is_inferred_from_the_calls(steps, workspace):
    calls = [
        call_for("Read", {"path": step})
        if step.startswith("/")
        else call_for("Bash", {"command": step})
        for step in steps
    ]
    assert infer_workspace(calls) == workspace


@pytest.mark.parametrize(
    ("text", "output"),
    [
        (
            "<warning>\nToo long.\n</warning><output_head>\na\n</output_head>\n"
            "<elided_chars>\n9\n</elided_chars>\n<output_tail>\nz\n</output_tail>",
            "a\n[...]\nz",
        ),
        (
            "<persisted-output>\nOutput too large.\n\nPreview (first 2KB):\na\n...\n"
            "</persisted-output>",
            "a\n[...]",
        ),
    ],
)
def test_a_clients_advice_is_not_part_of_a_long_output(text, output):
    result = outcomes.ran(call_for("bash", {"command": "ls"}), text).result
    assert (result.output, result.clipped) == (output, True)
