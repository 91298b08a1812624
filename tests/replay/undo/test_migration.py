import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import alembic_project

PAGE = Path(__file__).parents[3] / "docs/databases.md"


@pytest.mark.slow
def test_the_manuals_alembic_migration_is_found_and_undone(servers, tmp_path, monkeypatch):
    database = servers("postgres").database()
    url = database.url.replace("postgresql:", "postgresql+pg8000:").replace("host=", "unix_sock=")
    monkeypatch.setenv("DATABASE_URL", f"{url}/.s.PGSQL.5432")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    alembic_project.make(tmp_path)
    first = database.dump()
    (block,) = re.findall(r"```console\n(.*?)```", PAGE.read_text(), re.S)
    for command, *shown in map(str.splitlines, re.split(r"^\$ ", block, flags=re.M)[1:]):
        done = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, text=True)
        printed = " ".join(done.stdout.split())
        for line in shown:
            assert re.search(re.escape(" ".join(line.split())).replace("…", ".+"), printed), done
    assert database.dump() == first
