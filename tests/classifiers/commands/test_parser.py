from hypothesis import given
from hypothesis import strategies as st

from classifiers.commands import Redirect, is_read_only, named_paths, parse_commands


def test_wrappers_and_quotes_come_off():
    *_, command = parse_commands("""sudo -u web env A=1 bash -c 'rm -f "a b" c\\ d'""")
    assert command.argv == ("rm", "-f", "a b", "c d")
    assert command.wrappers == ("sudo", "env", "bash")


def test_a_redirection_belongs_to_the_last_command():
    first, second, third = parse_commands("cd a && cat b | sort > c")
    assert (first.redirects, second.redirects) == ((), ())
    assert third.redirects == (Redirect(">", "c"),)
    assert (third.upstream, second.downstream) == ((second,), (third,))


def test_a_heredoc_feeds_a_pipeline():
    cat, python = parse_commands("cat <<'E' | python3\nprint(1)\nE")
    assert cat.heredoc == "print(1)\n"
    assert python.upstream == (cat,)


def test_a_heredoc_ends_only_at_a_line_that_is_its_delimiter():
    body = 'class T:\n    EOF = "end"\nEOFError\nrm x > y\n'
    cat, after = parse_commands(f"cat <<'EOF' > a.py\n{body}EOF\nrtk git status")
    assert (cat.heredoc, cat.redirects) == (body, (Redirect(">", "a.py"),))
    assert after.argv == ("git", "status")


def test_named_paths_follow_folders_and_variables():
    text = 'D=out; cd src && grep -A 2 x a.py ~/n > "$D/b"; (cd /etc; cat hosts); rm c; echo d'
    assert named_paths(text, "/w", "/h") == [
        "/w/src",
        "/w/src/out/b",
        "/w/src/a.py",
        "/h/n",
        "/etc",
        "/etc/hosts",
        "/w/src/c",
    ]


PIECES = "ls cd sudo git sed find -exec bash -c <<E E <<< > | && ; ( ) $( ` ' \" \n = {"


@given(st.lists(st.sampled_from(PIECES.split(" ")), max_size=12).map(" ".join))
def test_broken_text_with_a_removal_in_front_is_never_read_only(text):
    assert not is_read_only("rm a\n" + text)
