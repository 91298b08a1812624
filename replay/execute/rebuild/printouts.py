"""File contents in the output of `cat`, `head`, `sed -n`, `nl` and `git diff`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from classifiers.commands import SimpleCommand, git_subcommand, is_glob, keys_of, printing_commands
from classifiers.facts import Step
from replay.agents.importers.sightings import in_listing, side_of
from replay.execute.editing.line_ends import split_lines
from snapshot.paths import Layout

_NOT_THE_FILE = re.compile(
    r"^(?:\S*/)?(?:cat|head|sed|nl|bat|cd|bash|zsh): |\ufffd|\btruncated\W{0,8}$|\[REDACTED"
    r"|^\W*(?:no (?:output|content)|empty)\W*$",
    re.M | re.I,
)
_FILE_HEADER = re.compile(
    r"^diff --git a/(\S.*) b/\1\n(?:(?:old|new) mode \d+\n)*index ([0-9a-f]+)\.\.([0-9a-f]+)", re.M
)
_HUNK = re.compile(r"^@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d+(?:,(\d{1,9}))? @@.*\n", re.M)
_REVISION = re.compile(r"\.\.|[~^]\d*$|^[0-9a-f]{7,64}$")


@dataclass(frozen=True)
class FileDiff:
    """One file in `git diff`. The ids are abbreviated, and let the result be checked."""

    path: str
    old_id: str
    new_id: str
    body: str

    def applied_to(self, old: str) -> str:
        lines, result, position = split_lines(old), [], 0
        headers = list(_HUNK.finditer(self.body))
        for header, following in zip(headers, [*headers[1:], None], strict=True):
            hunk = self.body[header.end() : following and following.start()].split("\n")
            old_count, new_count = (int(count or 1) for count in header.group(2, 3))
            start = int(header[1]) - bool(old_count)
            result += lines[position:start] + _new_side(hunk, new_count)
            position = start + old_count
        return "".join(result + lines[position:])


def _new_side(hunk: list[str], count: int) -> list[str]:
    """Clients trim the sign off an empty line of context, and other output may follow the hunk."""
    lines = [line or " " for line in hunk]
    places = [place for place, line in enumerate(lines) if line[0] in " +"][:count]
    return split_lines(side_of(lines[: places[-1] + 2], after=True))[:count] if places else []


def diffs_in(step: Step, output: str) -> Iterator[FileDiff]:
    """Only diffs whose new side is the work tree."""
    subs = filter(None, map(git_subcommand, printing_commands(step)))
    showing = [sub for sub in subs if sub.program in ("diff", "show", "log", "stash")]
    if not showing or not all(map(_compares_work_tree, showing)):
        return
    headers = list(_FILE_HEADER.finditer(output))
    for header in headers:
        body = output[header.end() :].partition("\ndiff --git ")[0]
        yield FileDiff(header[1], header[2], header[3], body + "\n")


def _compares_work_tree(sub: SimpleCommand) -> bool:
    before_paths = sub.arguments[: (*sub.arguments, "--").index("--")]
    names = [word for word in before_paths if word[:1] != "-" and not re.search(r"\.\w+$|/$", word)]
    return (
        sub.program == "diff"
        and not sub.has_option("R", "--cached", "--staged", "--no-index", "--relative")
        and len(names) < 2
        and not any(map(_REVISION.search, before_paths))
    )


def printed_file(step: Step, layout: Layout, output: str) -> tuple[str, str, bool] | None:
    """The key, the text and whether it is the whole file, where a step printed just one."""
    commands = printing_commands(step)
    if len(commands) != 1 or step.logged_exit_code or not output.strip():
        return None
    (command,) = commands
    operands = command.operands(("-n",) if command.program == "head" else ())
    operands = operands[1:] if command.program == "sed" else operands
    if command.program not in ("cat", "nl", "head", "sed") or len(operands) != 1:
        return None
    keys = keys_of(operands[0], command, step, layout)
    limits = [_line_limit(one) for one in (command, *command.downstream)]
    if len(keys) != 1 or is_glob(keys[0]) or None in limits or _NOT_THE_FILE.search(output):
        return None
    text = output
    if command.program == "nl" or (command.program == "cat" and command.has_option("n")):
        listing = in_listing(keys[0], output, to_the_end=False)
        text = listing[0].content or "" if listing else ""
        if text.count("\n") < output.strip("\n").count("\n"):
            return None
    # A client may have trimmed empty lines off the end, so a near miss proves nothing.
    lines = text.rstrip("\n").count("\n") + 1
    return keys[0], text, all(lines + 3 < (limit or 0) for limit in limits)


def _line_limit(command: SimpleCommand) -> float | None:
    """How many lines from the top it lets through. 0: others. None: it alters them."""
    arguments = " ".join(command.arguments)
    options = [word for word in command.arguments if word.startswith("-")]
    match command.program:
        case "cat" if options in ([], ["-n"]):
            return float("inf")
        case "nl" if options == ["-ba"]:
            return float("inf")
        case "head" if not options:
            return 10
        case "head" if count := re.match(r"-(?:n ?)?(\d{1,9})\b", arguments):
            return int(count[1])
        case "sed" if span := re.match(r"-n (\d{1,9}),(\d{1,9})p(?: |$)", arguments):
            return int(span[2]) if span[1] == "1" else 0
    return None
