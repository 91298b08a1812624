import json
from random import Random
from string import ascii_letters, digits

import click

from replay.audit.listing import listings_json, listings_text, read_listings
from tests.support.logs import claude_bash, claude_call, claude_log, write_log


def test_show_has_the_conversation_and_what_was_not_read(tmp_path):
    secret = "ghp_" + "".join(Random(1).choices(ascii_letters + digits, k=36))
    form = {"questions": [{"question": f"Use {secret}?\x1b[2J"}]}
    asked = claude_call(
        "AskUserQuestion", form, details={"answers": {form["questions"][0]["question"]: "Yes"}}
    )
    log = claude_log("Go", asked, claude_bash("ls"), claude_bash("lost")[1:], [{"type": "weather"}])
    path = write_log(tmp_path / "log", log)

    text = "\n".join(listings_text(read_listings(path, None, reveal=False)))
    assert secret not in text and "\x1b[2J" not in text
    assert [line.split(":")[0][:12] for line in click.unstyle(text).splitlines()[1:]] == [
        *("User", "   1  AskUse", "Agent asks", "User answers", "   2  Bash  ", "Agent"),
        *("Not seen", "Note"),
    ]
    shown = json.loads("".join(listings_json(read_listings(path, None, reveal=False))))
    assert secret not in str(shown)
    assert shown["conversation"][2] == {
        "role": "user",
        "kind": "answer",
        "text": "Yes",
        "first_step": 2,
    }
    assert (shown["run"]["task"], len(shown["gaps"]), len(shown["notes"])) == ("Go\n\nYes", 1, 1)
