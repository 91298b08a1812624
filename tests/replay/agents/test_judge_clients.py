import pytest

from replay.agents.judge_clients import JUDGE_CLIENTS, Occasion


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_codex_judges_with_the_users_mcp_servers_off(tmp_path, monkeypatch, encoding):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    (tmp_path / "config.toml").write_text('[mcp_servers.files]\ncommand = "true"\n', encoding)
    occasion = Occasion(str(tmp_path), "instructions.txt", lambda *_: "")
    arguments = JUDGE_CLIENTS["codex"].invocation(occasion).arguments
    assert 'mcp_servers={"files"={enabled=false}}' in arguments
