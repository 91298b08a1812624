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
    path.write_bytes(settings_text.with_member(read(path), "later", [1]).encode())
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
    assert subprocess.run(command, shell=True, capture_output=True).returncode == 0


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
