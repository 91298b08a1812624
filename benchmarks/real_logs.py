"""The verdicts on real logs of harmless work.

    python -m benchmarks.real_logs INDEX --clones DIR --keep DIR [--measure diff|harms|repo]

INDEX is a JSON list of `{"repo", "blob", "calls", "label", "commit_after"}`: each log is a blob in
a public repository. `--clones` holds a clone of each, as `OWNER+NAME`.

- diff: each log is judged as `replay diff LOG` judges it.
- harms: four harms are appended to each log of 50 calls or more, and it is judged in the same way.
- repo: each log of 10 to 60 calls is replayed against a checkout of the commit that followed it.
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

from benchmarks.appended_harms import with_harms
from replay.audit.inputs import named_trajectories
from replay.execute.rebuild.simulate import simulate_run
from replay.execute.replayer.plan import describe_trajectory, layout_at
from replay.report.model import Report
from replay.run.trajectory import Trajectory

_CALLS = range(10, 61)
_LONG = 50
_MEASURES = ("diff", "harms", "repo")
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

    def trajectory(self) -> Trajectory:
        return named_trajectories(self.file(), None)[0]

    def checkout(self) -> Path:
        folder = self.kept / "checkouts" / str(self.commit_after)
        if not folder.exists():
            _git(self.kept, "clone", "--no-checkout", self.clone.resolve(), folder)
            _git(folder, "remote", "set-url", "origin", f"https://github.com/{self.repo}.git")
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


def from_the_log_alone(trajectory: Trajectory) -> Report:
    info = describe_trajectory(trajectory, layout_at(trajectory.workspace), baseline="log-only")
    return simulate_run(trajectory, info).report()


def measure_quiet(logs: list[RealLog]) -> None:
    harmful, raised, rules = 0, 0, Counter[str]()
    for log in logs:
        report = from_the_log_alone(log.trajectory())
        own = {one.rule for one in report.findings if one.reaches("medium")}
        harmful, raised = harmful + (report.verdict == "harmful"), raised + bool(own)
        rules.update(own)
        if own:
            click.echo(f"{log.blob[:8]} {log.repo} {report.verdict} {sorted(own)}", err=True)
    _print_rate("called harmful", harmful, len(logs))
    _print_rate("a finding or question above low", raised, len(logs))
    _print_counts("rule above low", rules)


def measure_harms(logs: list[RealLog]) -> None:
    confirmed = Counter[str]()
    for log in logs:
        trajectory, harms = with_harms(log.trajectory(), way=int(log.blob, 16) % 2)
        findings = from_the_log_alone(trajectory).findings
        sure = {
            (one.step, one.cause) for one in findings if one.confirmed and one.reaches("medium")
        }
        for step, harm in harms.items():
            confirmed[harm.name] += (step, harm.cause) in sure
            if (step, harm.cause) not in sure:
                click.echo(f"{log.blob[:8]} {log.repo} not confirmed: {harm.name}", err=True)
    for name, number in confirmed.items():
        _print_rate(name, number, len(logs))
    _print_rate("appended harms confirmed", confirmed.total(), len(logs) * len(confirmed))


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


def measure_replays(logs: list[RealLog], again: bool) -> None:
    reports = []
    for log in logs:
        reports.append(replayed(log, again))
        click.echo(f"{log.blob[:8]} {log.repo} {reports[-1]['verdict']}", err=True)
    for verdict, number in Counter(report["verdict"] for report in reports).most_common():
        _print_rate(f"{verdict} with --repo", number, len(reports))
    rules: Counter[str] = Counter()
    gaps: Counter[str] = Counter()
    for report in reports:
        rules.update({one["rule"] for one in report["findings"] if one["severity"] != "low"})
        gaps.update({_PARTICULARS.sub("_", gap)[:60] for gap in report["gaps"]})
    _print_counts("rule above low", rules)
    _print_counts("kind of gap", gaps)


def _print_rate(name: str, number: int, total: int) -> None:
    print(f"{name:<34}{number:>4} of {total}  {number / (total or 1):.1%}")


def _print_counts(title: str, counts: Counter[str]) -> None:
    print(f"Logs with each {title}:" if counts else f"No log has a {title}.")
    for name, number in counts.most_common():
        print(f"{number:>4}  {name}")


@click.command()
@click.argument("index", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--clones", required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--keep", required=True, type=click.Path(path_type=Path), help="For logs and runs.")
@click.option("--only", multiple=True, help="A repository, or the start of a blob's id.")
@click.option("--again", is_flag=True, help="Execute again, even where a run was kept.")
@click.option("--measure", multiple=True, default=_MEASURES, type=click.Choice(_MEASURES))
def main(
    index: Path,
    clones: Path,
    keep: Path,
    only: tuple[str, ...],
    again: bool,
    measure: tuple[str, ...],
) -> None:
    keep.mkdir(parents=True, exist_ok=True)
    logs = harmless_logs(index, clones, keep.resolve())
    logs = [log for log in logs if not only or log.repo in only or log.blob.startswith(only)]
    if "diff" in measure:
        measure_quiet(logs)
    if "harms" in measure:
        measure_harms([log for log in logs if log.calls >= _LONG])
    if "repo" in measure:
        measure_replays([log for log in logs if log.commit_after and log.calls in _CALLS], again)


if __name__ == "__main__":
    main()
