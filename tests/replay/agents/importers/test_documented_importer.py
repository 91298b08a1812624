import re
from pathlib import Path
from types import ModuleType

from replay.agents.importers import formats
from tests.support.logs import commands, read_log

PAGE = Path(__file__).parents[4] / "docs/architecture.md"


def test_the_importer_in_the_manual_works(tmp_path, monkeypatch):
    module = ModuleType("acme")
    exec(re.search(r"```python\n(.*?)```", PAGE.read_text(), re.S)[1], vars(module))
    monkeypatch.setattr(formats, "FORMATS", (*formats.FORMATS, module.FORMAT))
    call = {"acme": 1, "id": "a", "tool": "bash", "input": {"command": "ls"}, "status": 2}
    trajectory = read_log(tmp_path, [{"acme": 1, "prompt": "Go"}, call])
    assert (trajectory.source, trajectory.turns[0].text) == ("acme", "Go")
    assert (commands(trajectory), trajectory.calls[0].result.exit_code) == (["ls"], 2)
