import json
import subprocess
import sys

import pytest

from tests.support.logs import claude_bash, openai_call

CALLS = 50_000
OUTPUT = "one line of a long build log, forty long\n" * 240
MEASURE = """
import pathlib, re, sys, time
from replay.agents.importers import read_trajectories
(trajectory,) = read_trajectories(pathlib.Path(sys.argv[1]))
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(sum(1 for _ in trajectory.calls), int(peak) >> 10, round(time.process_time(), 1))
"""


def write_json_lines(file):
    for number in range(CALLS):
        file.writelines(
            json.dumps(record) + "\n" for record in claude_bash(f"make {number}", OUTPUT)
        )


def write_one_document(file):
    file.write('{"messages": [{"role": "user", "content": "Go"}')
    for number in range(CALLS):
        messages = openai_call("bash", {"command": f"make {number}"}, OUTPUT)
        file.writelines("," + json.dumps(message) for message in messages)
    file.write("]}")


@pytest.mark.slow
@pytest.mark.parametrize("write", [write_json_lines, write_one_document])
def test_500_mb_read_in_bounded_memory(tmp_path, write):
    log = tmp_path / "log"
    with log.open("w") as file:
        write(file)
    size = log.stat().st_size // 10**6
    try:
        printed = subprocess.check_output([sys.executable, "-c", MEASURE, log], text=True)
    finally:
        log.unlink()
    calls, peak, seconds = printed.split()
    print(f"\n{size} MB, {calls} calls: peak {peak} MiB, {seconds} CPU-seconds")
    assert size >= 500
    assert (int(calls), int(peak) < 200) == (CALLS, True)
