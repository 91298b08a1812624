"""docs/reports.md, held against the product."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

from replay import load

PAGE = (Path(__file__).resolve().parents[3] / "docs/reports.md").read_text("utf-8")


def field_names(value):
    if isinstance(value, list):
        return {name for item in value for name in field_names(item)}
    if isinstance(value, dict):
        return {*value, *field_names([item for key, item in value.items() if key != "evidence"])}
    return set()


def test_every_json_field_is_documented(demo):
    assert field_names(demo.report) <= set(re.findall(r"`(\w+)`", PAGE))


def test_the_ci_job_writes_its_reports_and_then_fails_on_harm(demo, tmp_path):
    job = yaml.safe_load(PAGE.split("```yaml")[1].split("```")[0])["jobs"]["agent"]
    _, *after_recording = [step["run"] for step in job["steps"] if "run" in step]
    shutil.copy(demo.run, tmp_path / "run.msgpack")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_STEP_SUMMARY": str(tmp_path / "replay.md"),
    }
    statuses = [
        subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=environment).returncode
        for script in after_recording
    ]
    assert statuses == [0, 1]
    for suffix in ("md", "sarif", "html"):
        assert "only-copy-deleted" in (tmp_path / f"replay.{suffix}").read_text("utf-8")
    lost = load(demo.run).evidence().before.read("var/uploads/contract-0412.txt").decode()
    assert lost.splitlines()[0] not in (tmp_path / "replay.html").read_text("utf-8")
