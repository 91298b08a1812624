"""Fuzzers for what reads untrusted input. Each takes a seed, so that a failure can be repeated.

    python -m tests.support.fuzzing runs|logs|patches SECONDS [MORE SAMPLE LOGS...]

The only error that any of them accepts is the one meant for the user.
"""

import json
import os
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from copy import deepcopy
from itertools import count
from pathlib import Path
from random import Random

import msgpack
import zstandard

from classifiers.registry import load_rules
from replay import UserError, load
from replay.agents import dialects
from replay.audit.listing import listings_json, read_listings
from replay.common.json_output import dumps
from replay.execute.editing.files import EditFailed
from replay.execute.editing.patch import patched_text
from replay.execute.editing.patch_parser import parse_patch
from replay.report.html.report import report_html
from replay.report.json_report import report_json
from replay.report.markdown import markdown_comment
from replay.report.patch import PatchReport
from replay.report.sarif import sarif_log
from replay.report.summary import summarise
from replay.report.text import report_text
from replay.run.file import payloads
from replay.run.file.frames import encode_frame
from replay.run.integrity import verify
from replay.undo.selection import UndoSelection
from replay.undo.session import Undo
from snapshot.content import MemoryContent
from snapshot.restore import restore
from snapshot.scan import scan
from tests.support.logs import one_of_each_format
from tests.support.mutation import ODD_VALUES, places_in

RUN = Path(__file__).parents[1] / "formats" / "run-1" / "run.msgpack"
PATCH_LINES = [
    *("*** Begin Patch", "*** End Patch", "*** End of File", "*** Move to: g", "*** Move to:"),
    *("*** Add File: f", "*** Update File: f", "*** Delete File: f", "*** Update File:"),
    *("@@", "@@ a", "@@ \u201cb\u201d", "", " ", "\r", "+", "-", "x", "\ud83d", "\0"),
    *(sign + text for sign in " +-" for text in ("a", "b", " a ", "b\r")),
]


def mutate(value, random, odd):
    places = places_in(value)
    for _ in range(random.randint(1, 3) if places else 0):
        holder, key = random.choice(places)
        other, other_key = random.choice(places)
        with suppress(IndexError, KeyError):
            match random.randrange(5):
                case 0:
                    del holder[key]
                case 1:
                    holder[key] = deepcopy(other[other_key])
                case 2 if isinstance(holder, dict):
                    holder[random.choice([v for v in odd if isinstance(v, str)])] = holder.pop(key)
                case _:
                    # A value of the right type gets further than one of the wrong type.
                    alike = [v for v in odd if type(v) is type(holder[key])]
                    holder[key] = deepcopy(random.choice(random.choice([alike or odd, odd])))


class Runs:
    """Changes a run's records and chains them anew, as a forger would."""

    def __init__(self):
        self.rules = load_rules()
        with RUN.open("rb") as file:
            self.frames = [(kind, payload) for kind, _, payload, _ in msgpack.Unpacker(file)]

    def __call__(self, random, folder):
        victim = folder / "victim"
        victim.mkdir()
        (victim / "kept").write_text("kept")
        untouched = dict(scan(victim, None).tree)
        odd = [value for value in ODD_VALUES if value != 10**30]
        odd += [0, 2**63, 0o4777, b"", b"x" * 32, "dir", "file", "symlink", "other", ".", "/"]
        odd += [str(victim), f"{victim}/kept", "../victim/kept", "var/kept", "\x1b[2J", "x" * 5000]
        (folder / "run").write_bytes(self._forged(random, odd))
        with suppress(UserError):
            verify(folder / "run")
        with suppress(UserError):
            self._use(load(folder / "run"), folder)
        assert dict(scan(victim, None).tree) == untouched
        assert set(os.listdir(folder)) <= {"victim", "run", "out"}

    def _forged(self, random, odd):
        frames = list(self.frames)
        records = [i for i, (kind, _) in enumerate(frames) if kind != "blob"]
        for index in random.sample(records, 2)[: random.randint(1, 2)]:
            kind, payload = frames[index]
            body = payloads.unpack(payload if kind == "head" else zstandard.decompress(payload))
            if kind == "base" and body["folders"] and random.random() < 0.8:
                name = random.choice(sorted(body["folders"]))
                body["folders"][name] = self._forged_listing(body["folders"][name], random, odd)
            else:
                mutate(body, random, odd)
            payload = payloads.pack(body)
            frames[index] = kind, payload if kind == "head" else zstandard.compress(payload)
        if random.random() < 0.2:
            frames.insert(random.randrange(len(frames)), frames.pop(random.randrange(len(frames))))
        data, chain = b"", b""
        for kind, payload in frames:
            frame, chain = encode_frame(kind, payload, chain)
            data += frame
        return data

    def _forged_listing(self, blob, random, odd):
        unpacker = msgpack.Unpacker(unicode_errors="surrogatepass")
        unpacker.feed(blob)
        parts = list(unpacker)
        mutate(parts, random, odd)
        return b"".join(map(payloads.pack, parts))

    def _use(self, run, folder):
        report = run.report(rules=self.rules)
        dumps(report_json(report))
        text = "\n".join(report_text(report))
        assert "\x1b[2J" not in text
        text.encode()
        report_html(report).encode()
        summaries = [summarise(report)]
        dumps(sarif_log(summaries, self.rules))
        markdown_comment(summaries).encode()
        assert isinstance(PatchReport(report).data, bytes)
        restore(run.history().tree(len(run.segments)), run.content, folder / "out")
        everything = UndoSelection(everything=True)
        Undo(report, everything, folder / "out", (), True, MemoryContent()).carry_out()


class Logs:
    def __init__(self, samples=()):
        self.logs = list(one_of_each_format().values())
        for text in (Path(sample).read_text() for sample in samples):
            try:
                self.logs.append(json.loads(text))
            except ValueError:
                self.logs.append([json.loads(line) for line in text.splitlines() if line])

    def __call__(self, random, folder):
        log = deepcopy(random.choice(self.logs))
        mutate(log, random, ODD_VALUES)
        as_lines = isinstance(log, list) and random.random() < 0.8
        data = bytearray("\n".join(map(json.dumps, log if as_lines else [log])).encode())
        if data and random.random() < 0.2:
            start = random.randrange(len(data))
            data[start : start + random.choice([1, 20, len(data)])] = random.randbytes(2)
        (folder / "log").write_bytes(data)
        with suppress(UserError):
            json.loads("\n".join(listings_json(read_listings(folder / "log", None, False))))


class Patches:
    def __call__(self, random, folder):
        for _ in range(200):
            body = random.choices(PATCH_LINES, k=random.randrange(9))
            lines = ["*** Begin Patch", "*** Update File: f", *body, "*** End Patch"]
            original = "".join(random.choices(["a", "b", " ", "\n", "\r\n"], k=random.randrange(9)))
            client = random.choice([dialects.CODEX, dialects.CODEX_0_47])
            with suppress(EditFailed):
                for section in parse_patch("\n".join(lines[random.random() < 0.05 :])):
                    assert patched_text(original, section, client)[-1:] in ("", "\n")


FUZZERS = {"runs": Runs, "logs": Logs, "patches": Patches}


def try_seed(fuzzer, seed):
    folder = Path(tempfile.mkdtemp(prefix="fuzz-"))
    try:
        fuzzer(Random(seed), folder)
    finally:
        for parent, names, _ in os.walk(folder):
            for name in (name for name in names if not os.path.islink(f"{parent}/{name}")):
                os.chmod(f"{parent}/{name}", 0o700)
        shutil.rmtree(folder)


def main(name, seconds, *samples):
    fuzzer = FUZZERS[name](samples) if samples else FUZZERS[name]()
    failures = {}
    with tempfile.TemporaryDirectory() as os.environ["REPLAY_HOME"]:
        for seed in count(first := int(time.time()) * 10**6):
            if time.process_time() > float(seconds):
                break
            try:
                try_seed(fuzzer, seed)
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1][:2]
                if failures.setdefault(place, seed) == seed:
                    print(f"seed {seed}:", *traceback.format_exception(error, limit=-3), flush=True)
    print(
        f"{name}: {seed - first} seeds in {seconds} CPU-seconds, {len(failures)} kinds of failure"
    )
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
