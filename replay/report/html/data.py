"""What the page's script works from: masked, printable, and with nothing said twice.

assets/model.js reads it. Paths, entries and diffs are tables, to which the rest refers by number.
"""

import json
import stat
import zlib
from collections import deque
from collections.abc import Iterator
from typing import Any

from classifiers.facts import Step, Turn
from classifiers.state import ACCESS_ACL, DEFAULT_ACL, acl_rows, is_machinery
from replay.common.times import local_time
from replay.common.wording import one_line
from replay.report.config_changes import Setting
from replay.report.content import mask_all
from replay.report.content_diff import has_new_content
from replay.report.html.diffs import DiffTable
from replay.report.json_report import setting_value, step_json
from replay.report.model import Report
from replay.report.outline import in_order, speaker
from replay.report.path_history import segments_in
from replay.report.step_texts import excerpt, step_texts
from snapshot import paths
from snapshot.diff import Change
from snapshot.entry import Entry

MOST_UNCHANGED_PATHS = 50_000
_AUTHOR_NOTES = {
    "agent": "Changed by the user or a background job.",
    "user": "Changed by the user, and not judged.",
    "another agent": "Changed by another agent, and not judged.",
}
_OUTPUT_CHARACTERS = 10 << 20
_BLOCK_CHARACTERS = range(2000, 50_000)
_VALUE_WIDTH = 2000
_ACL_TAGS = {1: "u:", 2: "u:{}", 4: "g:", 8: "g:{}", 16: "m:", 32: "o:"}


def page_data(report: Report) -> dict[str, Any]:
    tables = _Tables(report)
    # What a finding names has the first claim on the room for diffs, and the net changes the next.
    for step in dict.fromkeys(finding.step for finding in report.findings if finding.step):
        for change in report.changes_in(step):
            if report.causes(change):
                tables.change(change)
    changes = [tables.change(change) for change in report.changes]
    timeline = list(_timeline(report, tables))
    config = [_setting(report, tables, setting) for setting in report.config]
    unlisted = tables.add_baseline()
    findings = [
        {
            "number": report.number(finding),
            "severity": finding.severity,
            "cause": one_line(finding.cause).replace("_", " "),
            "message": one_line(report.mask(finding.message)),
            "step": finding.step,
            "paths": [tables.known[key] for key in finding.paths if key in tables.known],
        }
        for finding in report.findings
    ]
    return {
        "timeline": timeline,
        "changes": changes,
        "config": config,
        "findings": findings,
        "end": report.evidence.history.end,
        "paths": tables.named_paths(),
        "unlisted": unlisted,
        "entries": list(tables.entries),
        "diffs": tables.diffs.rows,
    }


class _Tables:
    def __init__(self, report: Report) -> None:
        self._report = report
        self.known: dict[str, int] = {}
        self.paths: list[tuple[str, int, bool, list[int]]] = []
        self.entries: dict[tuple[Any, ...] | None, int] = {None: 0}
        self._entry_numbers: dict[object, int] = {}
        self.diffs = DiffTable(report)

    def path(self, key: str) -> int:
        """Its row: the name, the folder's row, whether it is noise, and moments with entries."""
        if key not in self.known:
            missing = [key]
            while (folder := paths.split(missing[-1])[0]) and folder not in self.known:
                missing.append(folder)
            for each in reversed(missing):
                self._add_path(each)
        return self.known[key]

    def named_paths(self) -> list[tuple[str, int, bool, list[int]]]:
        names = mask_all(self._report, self.known)
        return [
            (one_line(names[key]), folder, noise, flat) for key, folder, noise, flat in self.paths
        ]

    def _add_path(self, key: str) -> None:
        versions = self._report.evidence.history.versions(key)
        self.known[key] = len(self.paths)
        folder = self.known.get(paths.split(key)[0], -1)
        flat = [number for moment, entry in versions for number in (moment, self._entry(entry))]
        self.paths.append((key, folder, is_machinery(key), flat))

    def _entry(self, entry: Entry | None) -> int:
        if entry is None:
            return 0
        looks = entry[:5], entry.target, entry.xattrs
        if (number := self._entry_numbers.get(looks)) is None:
            number = self._entry_numbers[looks] = self._add_entry(entry)
        return number

    def _add_entry(self, entry: Entry) -> int:
        mask = self._report.mask
        attributes = "; ".join(_attribute(entry, name, value) for name, value in entry.xattrs)
        texts = (text and one_line(mask(text)) for text in (entry.target, attributes))
        row = entry.type, entry.mode, f"{entry.uid}:{entry.gid}", entry.size, *texts
        return self.entries.setdefault(row, len(self.entries))

    def change(self, change: Change) -> list[Any]:
        path = self.path(change.path)
        source = self.path(change.moved_from) if change.moved_from else -1
        diff = (
            self.diffs.add(change, is_noise=self.paths[path][2]) if has_new_content(change) else -1
        )
        entries = self._entry(change.before), self._entry(change.after)
        return [path, source, *entries, diff, change.steps]

    def add_baseline(self) -> list[int]:
        """Adds unchanged paths from the top down. Returns the folders that are listed in part."""
        report, room, unlisted = self._report, MOST_UNCHANGED_PATHS, []
        # A narrowed page needs also what the steps outside it left behind.
        if report.focus.steps:
            for segment in report.evidence.segments:
                for key in filter(report.focus.has_path, segment.delta):
                    self.path(key)
        pending = deque([paths.ROOT])
        while pending:
            folder = pending.popleft()
            number = self.path(folder)
            for name, entry in report.evidence.history.baseline.listing(folder).items():
                key = paths.join(folder, name)
                if key not in self.known:
                    if room <= 0 or self.paths[number][2] or not report.focus.has_path(key):
                        unlisted.append(number)
                        continue
                    self.path(key)
                    room -= 1
                if entry.type == "dir":
                    pending.append(key)
        return sorted(set(unlisted))


def _attribute(entry: Entry, name: str, value: bytes) -> str:
    """An ACL in the short form that setfacl takes; any other by a checksum of its value."""
    if name not in (ACCESS_ACL, DEFAULT_ACL):
        return f"{name} #{zlib.crc32(value) & 0xFFFF:04x}"
    rows = (
        _ACL_TAGS.get(tag, "?:").format(id) + ":" + stat.filemode(rights & 7)[-3:]
        for tag, rights, id in acl_rows(entry, name)
    )
    return ("ACL " if name == ACCESS_ACL else "default ACL ") + ",".join(rows)


def _timeline(report: Report, tables: _Tables) -> Iterator[dict[str, Any]]:
    """The steps, with all that was said and what changed between them, in order."""
    evidence = report.evidence
    share = _OUTPUT_CHARACTERS // max(len(report.steps), 1)
    limit = min(max(share, _BLOCK_CHARACTERS.start), _BLOCK_CHARACTERS.stop)
    idle = deque(n + 1 for n in segments_in(report, report.focus) if not evidence.segments[n].steps)
    said = []
    for item in [*in_order(report), None]:
        if isinstance(item, Turn):
            text = excerpt(report.mask(item.text), limit)
            title = f"The {speaker(item).lower()}"
            said.append({"title": title, "texts": [["Said", text]], "changes": []})
            continue
        moment = evidence.state_after(item.index).moment if item else evidence.history.end + 1
        while idle and idle[0] < moment:
            yield from _between_steps(report, tables, idle.popleft())
        yield from said
        said = []
        if item:
            yield _step(report, tables, item, limit) | {"moment": moment}


def _between_steps(report: Report, tables: _Tables, moment: int) -> Iterator[dict[str, Any]]:
    if changes := report.focus.select(report.evidence.changes_between(moment - 1, moment)):
        author = report.evidence.segments[moment - 1].by
        note = ["Note", _AUTHOR_NOTES[author]]
        rows = [tables.change(change) for change in changes]
        yield {"title": "Between steps", "texts": [note], "changes": rows, "moment": moment}


def _step(report: Report, tables: _Tables, step: Step, limit: int) -> dict[str, Any]:
    facts = step_json(step, report.mask)
    return {
        "title": f"Step {step.index}",
        "index": step.index,
        "tool": one_line(", ".join(filter(None, (facts["tool"], facts["agent"])))),
        "time": local_time(step.time, "%Y-%m-%d %H:%M:%S %Z"),
        "exit": facts["exit_code"],
        "fidelity": step.fidelity,
        "texts": step_texts(report, step, limit),
        "changes": [tables.change(change) for change in report.changes_in(step.index)],
    }


def _setting(report: Report, tables: _Tables, setting: Setting) -> dict[str, Any]:
    def shown(value: object) -> str | None:
        text = json.dumps(setting_value(report, setting.key, value), ensure_ascii=False)
        return None if value is None else one_line(text, _VALUE_WIDTH)

    return {
        "path": tables.path(setting.path),
        "key": one_line(report.mask(setting.key)),
        "before": shown(setting.before),
        "after": shown(setting.after),
        "steps": setting.steps,
    }
