import json
import subprocess

import pytest

from replay.agents.hook_contracts import AGENTS
from replay.record.hooks import installation, settings_text
from snapshot.errors import UserError
from tests.support.running import replay

AGENT = AGENTS["claude-code"]
OWN_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "lint"}]}
SETTINGS = [
    None,
    "",
    "{}",
    '{"model":"é","permissions":{"deny":["Bash(rm:*)"]}}',
    json.dumps({"hooks": {"PreToolUse": [OWN_HOOK], "Stop": []}, "theme": "dark"}, indent=4),
    '\ufeff{\r\n\t// the look\r\n\t"url": "http://x/*", /* } */\r\n\t"a": 1 // last\r\n}\r\n',
    '{"hooks": {"enabled": true, "disabled": ["x"]}}',
]


def install(path, **options):
    return installation.install(AGENT, path, installation.hook_command(AGENT, **options))


def read(path):
    return path.read_bytes().decode() if path.exists() else None


@pytest.mark.parametrize("text", SETTINGS)
def test_twice_is_once_and_removing_gives_the_very_file_back(tmp_path, text):
    path = tmp_path / "settings.json"
    if text is not None:
        path.write_bytes(text.encode())
    assert install(path)
    once = read(path)
    assert not install(path) and read(path) == once
    assert install(path, alert=True) and read(path).count("client.py") == len(AGENT.events)
    before, merged = settings_text.parse(text or "{}"), settings_text.parse(read(path))
    assert {**merged, "hooks": None} == {**before, "hooks": None}
    for event, groups in before.get("hooks", {}).items():
        kept = merged["hooks"][event]
        assert (kept[:-1] if event in AGENT.events else kept) == groups
    assert installation.remove(path) and read(path) == text
    assert not installation.remove(path)


@pytest.mark.parametrize("text", SETTINGS[2:])
def test_removing_keeps_what_was_edited_since(tmp_path, text):
    path = tmp_path / "settings.json"
    path.write_bytes(text.encode())
    install(path)
    path.write_bytes(settings_text.with_item(read(path), [], [1], "later").encode())
    installation.remove(path)
    expected = settings_text.parse(text) | {"later": [1]}
    expected.get("hooks", {}).pop("Stop", None)
    assert settings_text.parse(read(path)) == expected
    assert read(path).count("//") == text.count("//")


def test_a_linked_file_stays_a_link_with_its_mode(tmp_path):
    real, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    real.write_text("{}")
    real.chmod(0o640)
    link.symlink_to(real)
    install(link)
    assert link.is_symlink() and "client.py" in read(real) and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    "data", [b"{broken", b"[]", b'{"hooks": [1]}', b'{"hooks": {"Stop": 1}}', b"\xff"]
)
def test_broken_settings_are_left_alone(tmp_path, data):
    path = tmp_path / "settings.json"
    path.write_bytes(data)
    with pytest.raises(UserError, match="not valid settings"):
        install(path)
    assert path.read_bytes() == data


def test_the_hook_blocks_nothing_once_replay_is_uninstalled():
    command = installation.hook_command(AGENT).replace("client.py", "gone.py")
    done = subprocess.run(command, shell=True, input="{}", capture_output=True, text=True)
    assert done.returncode == 0 and "not recording" in json.loads(done.stdout)["systemMessage"]


def test_comments_among_the_hooks_survive_an_edit_in_between(tmp_path):
    path = tmp_path / "settings.json"
    own = json.dumps(OWN_HOOK)
    text = (
        f'{{"hooks": {{ // mine\n"Stop": [/* a */ {own} // b\n], "PreToolUse": [// c\n]}}, "x": 1}}'
    )
    path.write_text(text)
    install(path)
    assert all(comment in read(path) for comment in ("// mine", "/* a */", "// b", "// c"))
    path.write_text(read(path).replace('"x": 1', '"x": 2'))
    installation.remove(path)
    assert read(path).split() == text.replace('"x": 1', '"x": 2').replace("[// c", "[ // c").split()


def test_a_file_with_two_names_stays_one_file(tmp_path):
    path, other = tmp_path / "settings.json", tmp_path / "dotfiles.json"
    path.write_text("{}")
    other.hardlink_to(path)
    install(path)
    assert "client.py" in read(other)
    installation.remove(path)
    assert path.samefile(other) and read(other) == "{}"


def test_hooks_that_the_first_release_installed_are_replaced_and_removed(tmp_path):
    path = tmp_path / "settings.json"
    old = "/v/bin/python -S -I /v/lib/replay/hooks/client.py claude-code /data || true"
    text = json.dumps({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": old}]}]}})
    path.write_text(text)
    assert install(path) and read(path).count("client.py") == len(AGENT.events)
    path.write_text(text)
    assert installation.remove(path) and json.loads(read(path)) == {}


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("claude-code", "settings.json", '{"disableAllHooks": true}'),
        ("gemini-cli", "settings.json", '{"hooksConfig": {"enabled": false}}'),
        ("codex", "config.toml", "[features]\nhooks = false"),
        ("codex", "config.toml", "\ufeff[features]\nhooks = false"),
    ],
)
def test_nothing_is_installed_where_hooks_are_switched_off(tmp_path, name, file, text):
    (tmp_path / file).write_text(text)
    with pytest.raises(UserError, match="No hook would run"):
        installation.install(AGENTS[name], tmp_path / "settings.json", "hook")
    assert read(tmp_path / file) == text


@pytest.mark.parametrize(
    ("name", "file", "event"),
    [
        ("claude-code", ".claude/settings.json", "PostToolUseFailure"),
        ("codex", ".codex/hooks.json", "PreToolUse"),
        ("gemini", ".gemini/settings.json", "BeforeTool"),
    ],
)
def test_the_command_finds_each_agents_settings(user_home, name, file, event):
    assert replay("hooks", "install", name).returncode == 0
    assert event in json.loads(read(user_home / file))["hooks"]
    assert replay("hooks", "remove", name).returncode == 0
    assert not (user_home / file).exists()
