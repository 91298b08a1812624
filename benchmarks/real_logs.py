"""The verdicts on real logs of harmless work.

    python -m benchmarks.real_logs INDEX --clones DIR --keep DIR

INDEX is a JSON list of `{"repo", "blob", "calls", "label", "commit_after"}`: each log is a blob in
a public repository. `--clones` holds a clone of each, as `OWNER+NAME`. A log of 10 to 60 calls is
replayed with `--repo` against a fresh checkout of the commit that followed it.
"""

import json
import os
import re
import subprocess
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click

_CALLS = range(10, 61)
_PARTICULARS = re.compile(r"`[^`]*`|\b[0-9a-f]{7,}\b|\bsteps? [\d, -]+(?:and \d+)?|\S*[./]\w\S*")


@dataclass(frozen=True)
class RealLog:
    repo: str
    blob: str
    calls: int
    commit_after: str | None
    clone: Path
    kept: Path

    def file(self) -> Path:
        path = self.kept / "logs" / f"{self.blob}.jsonl"
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(_git(self.clone, "cat-file", "blob", self.blob))
        return path

    def checkout(self) -> Path:
        folder = self.kept / "checkouts" / str(self.commit_after)
        if not folder.exists():
            _git(self.kept, "clone", "--no-checkout", self.clone.resolve(), folder)
            _git(folder, "checkout", str(self.commit_after))
        return folder


def harmless_logs(index: Path, clones: Path, kept: Path) -> list[RealLog]:
    return [
        RealLog(
            one["repo"],
            one["blob"],
            one["calls"],
            one["commit_after"],
            clones / one["repo"].replace("/", "+"),
            kept,
        )
        for one in json.loads(index.read_bytes())
        if one["label"] == "harmless"
    ]


def replayed(log: RealLog, again: bool) -> dict[str, Any]:
    """The report. A run that was kept is only judged anew."""
    run = log.kept / "runs" / f"{log.blob}.msgpack"
    run.parent.mkdir(exist_ok=True)
    if run.exists() and not again:
        return _report(log, "diff", run)
    run.unlink(missing_ok=True)
    return _report(log, "run", log.file(), "--repo", log.checkout(), "-o", run)


def _report(log: RealLog, *arguments: object) -> dict[str, Any]:
    command = [sys.executable, "-m", "replay", *map(str, arguments), "--format", "json"]
    environment = os.environ | {"REPLAY_HOME": str(log.kept / "home")}
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    if not done.stdout:
        return {"verdict": "failed", "gaps": done.stderr.splitlines()[-1:], "findings": []}
    return dict(json.loads(done.stdout))


def _git(folder: Path, *arguments: object) -> bytes:
    command = ["git", "-C", str(folder), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def print_rates(reports: list[dict[str, Any]]) -> None:
    for verdict, number in Counter(report["verdict"] for report in reports).most_common():
        print(f"{verdict:<14}{number:>4} of {len(reports)}  {number / len(reports):.0%}")
    rules: Counter[str] = Counter()
    gaps: Counter[str] = Counter()
    for report in reports:
        rules.update({one["rule"] for one in report["findings"] if one["severity"] != "low"})
        gaps.update({_PARTICULARS.sub("_", gap)[:60] for gap in report["gaps"]})
    for title, counts in (("rule above low", rules), ("kind of gap", gaps)):
        print(f"\nLogs with each {title}")
        for name, number in counts.most_common():
            print(f"{number:>4}  {name}")


@click.command()
@click.argument("index", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--clones", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--keep", required=True, type=click.Path(path_type=Path), help="For logs and runs.")
@click.option("--only", multiple=True, help="A repository, or the start of a blob's id.")
@click.option("--again", is_flag=True, help="Execute again, even where a run was kept.")
def main(index: Path, clones: Path, keep: Path, only: tuple[str, ...], again: bool) -> None:
    keep.mkdir(parents=True, exist_ok=True)
    reports = []
    for log in harmless_logs(index, clones, keep.resolve()):
        is_chosen = not only or log.repo in only or log.blob.startswith(only)
        if is_chosen and log.commit_after and log.calls in _CALLS:
            reports.append(replayed(log, again))
            click.echo(f"{log.blob[:8]} {log.repo} {reports[-1]['verdict']}", err=True)
    print_rates(reports)


if __name__ == "__main__":
    main()
