"""Times the HTML report of a long run: writing it, beside JSON, and using it in Chromium.

Run it with `python -m benchmarks.html_report`. No rule runs, so this is the report's own cost.
"""

import gc
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from playwright.sync_api import CDPSession, sync_playwright

from classifiers.facts import Segment, Step
from replay.common.json_output import dumps
from replay.report.html.report import report_html
from replay.report.json_report import report_json
from replay.report.model import Report
from replay.run.model import Hashes, Run, RunInfo
from snapshot.content import MemoryContent, file_entry
from snapshot.entry import Entry, Transition

STEPS = 5000
REPEATS = 3

# Each ends when the next frame has been drawn.
_ACT = """async (action) => {
  if (action.key) document.dispatchEvent(new KeyboardEvent("keydown", action));
  else {
    const search = document.getElementById("search");
    search.value = action.search;
    search.dispatchEvent(new Event("input", {bubbles: true}));
  }
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}"""
_ACTIONS = {
    "next step": {"key": "j"},
    "search the timeline": {"search": "module_4321"},
    "clear the search": {"search": ""},
    "show the files": {"key": "2"},
    "files a step earlier": {"key": "["},
    "search the files": {"search": "module_4321"},
    "show the changes": {"key": "3"},
    "search the changes": {"search": "part_7"},
    "list all changes": {"search": ""},
    "show the timeline": {"key": "1"},
}


def long_run(files_a_step: int) -> Run:
    content = MemoryContent()
    run = Run(RunInfo(source="benchmark", workspace="/project", home="/home/dev"), content)
    for folder in (".", "src"):
        run.baseline.set(folder, Entry("dir", 0o755, 0, 0))
    for index in range(1, STEPS + 1):
        folder, delta = f"src/module_{index}", {}
        run.baseline.set(folder, Entry("dir", 0o755, 0, 0))
        for number in range(files_a_step):
            key = f"{folder}/part_{number}.py"
            old, new = (f"# {key}\nlimit = {limit}\n".encode() for limit in (1, 2))
            delta[key] = Transition(file_entry(old, content), file_entry(new, content))
            run.baseline.set(key, delta[key].before)
        run.add_segment(Segment((index,), delta), Hashes())
        output = "\n".join(f"rewrote {key}" for key in delta)
        run.add_step(Step(index, "Bash", "shell", f"./fix {folder}", "live", output=output), None)
    return run


def write(run: Run, name: str, render: Callable[[Report], str]) -> str:
    start = time.process_time()
    text = render(Report(run, run.evidence(), "clean", [], [], []))
    print(f"write {name:<18}{time.process_time() - start:8.1f} CPU-s {len(text) / 1e6:6.1f} MB")
    return text


def use(file: Path) -> None:
    times: dict[str, list[float]] = {name: [] for name in ("open", *_ACTIONS)}
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(REPEATS):
            page = browser.new_page()
            session = page.context.new_cdp_session(page)
            session.send("Performance.enable", {"timeDomain": "threadTicks"})
            page.goto(f"{file.as_uri()}#timeline", timeout=0)
            page.wait_for_selector(".row", timeout=0)
            times["open"].append(busy_ms(session))
            for name, action in _ACTIONS.items():
                start = busy_ms(session)
                page.evaluate(_ACT, action)
                times[name].append(busy_ms(session) - start)
            page.close()
    for name, samples in times.items():
        print(f"{name:<24}{statistics.median(samples):8.0f} CPU-ms")


def busy_ms(session: CDPSession) -> float:
    """The CPU time of the page's main thread, which other work on the machine does not swell."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(1000 * metric["value"] for metric in metrics if metric["name"] == "ThreadTime")


def main() -> None:
    gc.set_threshold(100_000)  # As the command does.
    write(long_run(1), "HTML, 1 a step", report_html)
    run = long_run(20)
    write(run, "JSON", lambda report: dumps(report_json(report)))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "report.html")
        file.write_text(write(run, "HTML", report_html), "utf-8")
        use(file)


if __name__ == "__main__":
    main()
