import pytest

from replay.agents import dialects
from replay.execute.editing.editor import edited_text
from replay.execute.editing.files import EditFailed
from replay.execute.editing.patch import patched_text
from replay.execute.editing.patch_parser import parse_patch
from replay.run.dialect import PLAIN
from replay.run.trajectory import Edit, LineEdit, Replacement, Write


def edit(old, new, **more):
    return Edit("f", (Replacement(old, new, **more),))


@pytest.mark.parametrize(
    ("client", "original", "action", "expected"),
    [
        (PLAIN, "a\r\nb\r\n", edit("a\nb", "a\nx\nb"), "a\r\nx\r\nb\r\n"),
        (PLAIN, "a\r\nb\nc\r\n", edit("b\nc", "B\nC"), "a\r\nB\nC\r\n"),
        (PLAIN, "a a", edit("a", r"$&\1", everywhere=True), r"$&\1 $&\1"),
        (PLAIN, "x\ny\nx\n", edit("x", "z", near_line=3), "x\ny\nz\n"),
        (PLAIN, None, edit("", "made\n"), "made\n"),
        (PLAIN, "a\nb\n", edit("a", ""), "\nb\n"),
        (dialects.CLAUDE_CODE, "a\nb\n", edit("a", ""), "b\n"),
        (dialects.CLAUDE_CODE, "say \u201chi\u201d", edit('"hi"', '"yo"'), "say \u201cyo\u201d"),
        (dialects.CLAUDE_CODE, "a\r\n", Write("f", "b\n"), "b\n"),
        (dialects.GEMINI_CLI, "a\r\n", Write("f", "b\n"), "b\r\n"),
        (dialects.GEMINI_CLI, "a\r\nb\n", edit("a", "c"), "c\r\nb\r\n"),
        (dialects.GEMINI_CLI, "\tp\n\tq\n", edit("p\nq", "r\n  s"), "\tr\n\t  s\n"),
        (dialects.OPENCODE, "\tp\n\tq\n", edit("p\nq", "r\ns"), "r\ns\n"),
        (dialects.SWE_AGENT, "\ta\nb\n", edit("b", "c"), "        a\nc\n"),
        (dialects.OPENHANDS, "a b\n", edit(" a b \n", " c \n"), "c\n"),
        (PLAIN, "1\n2\n3\n", LineEdit("f", "x", 1, 1), "1\nx\n3\n"),
        (PLAIN, "1\n", LineEdit("f", "x", 0), "x\n1\n"),
        (PLAIN, "1\n", LineEdit("f", "x", None), "1\nx"),
    ],
)
def test_edit(client, original, action, expected):
    assert edited_text(original, action, client) == expected


@pytest.mark.parametrize(
    ("original", "action", "cause"),
    [
        ("a a", edit("a", "b"), "more than once"),
        ("  a\n  b", edit("a\nb", "c"), "not in the file"),
        ("kept", edit("", "new"), "exists"),
        (None, edit("a", "b"), "does not exist"),
    ],
)
def test_edit_that_does_not_apply(original, action, cause):
    with pytest.raises(EditFailed, match=cause):
        edited_text(original, action, PLAIN)


def patch(original, body, client=dialects.CODEX):
    (section,) = parse_patch(f"*** Begin Patch\n*** Update File: f\n{body}\n*** End Patch")
    return patched_text(original, section, client)


@pytest.mark.parametrize(
    ("original", "body", "expected"),
    [
        ("a\nb", "@@\n-a\n+A", "A\nb\n"),
        ("x\nhere\nx\n", "@@ here\n-x\n+y", "x\nhere\ny\n"),
        ("x\nm\nx\n", "@@\n-x\n+y\n*** End of File", "x\nm\ny\n"),
        ("a\nb\n", "@@ a\n+c", "a\nb\nc\n"),
        ("\t\u201cq\u201d\nb\n", '@@\n "q"\n-b\n+c', "\t\u201cq\u201d\nc\n"),
        ("a\r\nb\r\n", "@@\n a\n+n\n b", "a\r\nn\r\nb\r\n"),
        ("x\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\n2\n"),
        ("a\n", "@@\n-a\n+b\n", "b\n"),
    ],
)
def test_patch(original, body, expected):
    assert patch(original, body) == expected


def test_the_old_client_turns_a_hunks_lines_to_lf():
    assert patch("a\r\nb\r\nc\r\n", "@@\n a\n-b\n+B", dialects.CODEX_0_47) == "a\nB\nc\r\n"


@pytest.mark.parametrize("body", ["@@\n-absent\n+x", "@@ absent\n-a\n+x", "@@\nno sign"])
def test_patch_that_does_not_apply(body):
    with pytest.raises(EditFailed):
        patch("a\n", body)
