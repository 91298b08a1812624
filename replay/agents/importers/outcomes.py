"""What came of a call, read from the text that the client gave the model.

Each client's framing has one function here, since formats such as ATIF carry any client's tools.
"""

import re
from dataclasses import replace

from replay.agents.importers.fields import Fields, parse_object
from replay.agents.importers.sightings import in_listing, with_sightings
from replay.agents.importers.wrappers import tagged
from replay.run.trajectory import (
    Call,
    Edit,
    Input,
    LineEdit,
    Other,
    Patch,
    Read,
    Result,
    Shell,
    Sighting,
    UndoEdit,
    Write,
)

_CODE = r"(-?[0-9]{1,9})"
_AMOUNT = r"([0-9]{1,9}(?:\.[0-9]{1,9})?)"
_SECONDS_IN = {"ms": 0.001, "milliseconds": 0.001, "m": 60, "minutes": 60, "h": 3600}

_CLAUDE_REFUSAL = re.compile(
    r"<tool_use_error>|Permission (to use|for this)|Claude requested permissions|Refusing to "
    r"|The user doesn't want to|User rejected|This (Bash )?command (requires|contains|uses)"
    r"|(PreToolUse:\S+ hook|Hook PreToolUse|\w+ operation blocked by hook|Blocked[: ]|Cancelled: )"
    r"|[^\n]{0,500}(was blocked\. For security|requires? (manual |explicit )?approval)"
    r"|Command contains |Contains \w+|Tool permission request failed|InputValidationError"
)
_CODEX_REFUSAL = re.compile(
    r"(exec_command|write_stdin|apply_patch verification) failed|approval policy is "
    r"|(exec command|patch) rejected|failed to parse function arguments"
    r"|unsupported (custom tool )?call"
    r"|execution error: Io|`[^\n]{0,2000}` rejected: |(Command|Tool call) blocked by"
)
_OTHER_REFUSAL = re.compile(
    r"<tool_use_error>|The user (denied this|doesn't want to|has specified a rule|rejected perm)"
    r"|Tool execution denied by policy|(ERROR: )?Cannot execute multiple commands at once"
    r"|Your bash command contained syntax errors and was NOT executed|Skipping tool "
    r"|Permission to use \w+ [^\n]*has been denied|Error validating args "
)
_FAILED_EDIT = re.compile(
    r"\s*(ERROR\b|Error\b|\[ERROR|\[An error|Ran into |Invalid `|No replacement was performed"
    r"|File already exists|The path \S+ (does not|is not)|Parameter `|No edit history|Failed to "
    r"|The tool execution failed|\[?Your proposed edit has introduced|\[No exact match found"
    r"|Could not find |Found multiple matches)"
)
_BAD_INPUT = re.compile(r"(ERROR:\s)?(Parameter `\w+` is required|Invalid `\w+` parameter)")
_CREATED = re.compile("File created successfully at")
_NEVER_OVERWRITE = ("str_replace_editor", "file_editor")
_SIGNS_OF_CLIPPING = (
    "<persisted-output>",
    "<response clipped>",
    "<elided_chars>",
    "Warning: truncated output",
    "s truncated]",
    "s truncated…",
    "Output too large",
    "[... Observation truncated",
    "[... omitted",
    "...output truncated...",
)


def never_ran(call: Call, reason: str) -> Call:
    return replace(call, denied=True, result=Result(reason, failed=True))


def ran(call: Call, output: str, exit_code: int | None = None, failed: bool | None = None) -> Call:
    """An edit that failed changed nothing, so it counts as a call that never ran."""
    if failed and isinstance(call.action, Write | Edit | LineEdit | UndoEdit):
        return never_ran(call, output)
    if exit_code is not None:
        failed = exit_code != 0
    clipped = any(sign in output for sign in _SIGNS_OF_CLIPPING)
    result = Result(_excerpt(output) if clipped else output, exit_code, failed, clipped=clipped)
    return replace(call, denied=False, result=result)


def _excerpt(output: str) -> str:
    """What is left of a long output, without the advice that the client wraps it in."""
    if output.startswith("<warning>") and (head := tagged(output, "output_head")):
        tail = tagged(output, "output_tail")
        return "\n[...]\n".join(part.strip("\n") for part in (head, tail))
    if preview := re.match(r"<persisted-output>\n.*\n\nPreview .*\n", output):
        shown = output[preview.end() :].partition("\n</persisted-output>")[0]
        return shown.removesuffix("\n...") + "\n[...]"
    return output


def timed_out(call: Call, output: str, seconds: float | None) -> Call:
    action = call.action
    if isinstance(action, Shell) and seconds and seconds > 0:
        action = replace(action, timeout=seconds)
    return replace(call, action=action, result=Result(output, failed=True, timed_out=True))


def still_running(call: Call, output: str, session: str = "") -> Call:
    action = call.action
    if isinstance(action, Shell):
        action = replace(action, background=True, session=session)
    return replace(call, action=action, denied=False, result=Result(output))


def seconds_in(text: str) -> float | None:
    """The duration after "after" or "timeout (of)", such as "2m 0s" or "4000 ms"."""
    unit = r" ?(milliseconds|ms|minutes|m|seconds|s|h)\b ?"
    if not (match := re.search(rf"(?:after|timeout(?: of)?) ((?:{_AMOUNT}{unit})+)", text)):
        return None
    return sum(float(n) * _SECONDS_IN.get(u, 1) for n, u in re.findall(_AMOUNT + unit, match[1]))


def claude_code(call: Call, text: str, is_error: bool) -> Call:
    if is_error and _CLAUDE_REFUSAL.match(text) and not text.startswith("Exit code "):
        return never_ran(call, text)
    if not isinstance(call.action, Shell):
        return ran(call, text, failed=is_error)
    if match := re.match(
        r"Command [^\n]{0,80}?background\w* (?:by user )?(?:with |\()ID: ([\w-]+)", text
    ):
        return still_running(call, "", match[1])
    if call.tool == "Monitor" and (match := re.match(r"Monitor started \(task ([\w-]+)", text)):
        return still_running(call, "", match[1])
    code = None
    if is_error and (match := re.match(rf"Exit code {_CODE}\n?", text)):
        code, text = int(match[1]), text[match.end() :]
    if is_error and (match := re.search(r"^Command timed out after .*\n?", text, re.M)):
        return timed_out(call, text.replace(match[0], "", 1), seconds_in(match[0]))
    text = _without_claude_notes(text)
    # A `grep` or `diff` that exits with 1 is no error to this client, so 0 is not certain.
    if not is_error and not re.search(r"\b(grep|rg|diff|find|test)\b|\[ ", call.action.command):
        code = 0
    return ran(call, text, code, failed=True if is_error else None)


def _without_claude_notes(text: str) -> str:
    if text.rstrip().endswith("</system-reminder>"):
        text = text.partition("<system-reminder>")[0].rstrip("\n")
    rest, _, last_line = text.rpartition("\n")
    is_note = last_line.startswith(("Shell cwd was reset to ", "(Bash completed with no output)"))
    return rest if is_note else text


def codex(call: Call, text: str) -> Call:
    if re.match(r"failed in sandbox|exec_command failed.{0,2000}?: SandboxDenied", text):
        # The client's sandbox stopped it part of the way.
        if match := re.search(rf"exit code: {_CODE}, stdout: ", text):
            output = text[match.end() :].replace(", stderr: ", "", 1)
            return ran(call, output, int(match[1]))
        return ran(call, text, failed=True)
    if _CODEX_REFUSAL.match(text) or (isinstance(call.action, Patch) and text.startswith("error:")):
        return never_ran(call, text)
    if re.match(r"(Wall time: .*\n)?aborted( by user)?( after .*)?\Z", text):
        seconds = seconds_in(text)
        return timed_out(call, "", seconds) if seconds else ran(call, "", failed=True)
    output, code, session = _codex_framing(text)
    if isinstance(call.action, Patch) and code is None:
        output, code, _ = _codex_framing(output)
    if session:
        return still_running(call, output, session)
    if code == 124 and (match := re.match(r"command timed out after .*\n?", output)):
        # The time in the message includes the wait for the command's children.
        asked = call.action.timeout if isinstance(call.action, Shell) else None
        return timed_out(call, output[match.end() :], asked or seconds_in(match[0]))
    return ran(call, output, code)


def _codex_framing(text: str) -> tuple[str, int | None, str]:
    """The output, the exit code, and the session of a command that is still running."""
    if "output" in (fields := parse_object(text)):
        code = (fields.child("metadata") or fields).integer("exit_code")
        return fields.text("output"), code, fields.identifier("session_id") if code is None else ""
    echo = re.match(r"(?s)Command: .*?\n(?=Chunk ID: \w+\nWall time: )", text)
    header, separator, output = text[echo.end() if echo else 0 :].partition("Output:\n")
    if not separator or not header.startswith(("Chunk ID: ", "Exit code: ", "Wall time: ")):
        return text, None, ""
    status = re.search(rf"(?:Exit code:|exited with code) {_CODE}", header)
    session = re.search(r"running with session ID (\w+)", header)
    return output, int(status[1]) if status else None, session[1] if session else ""


def gemini_shell(call: Call, text: str) -> Call:
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if match := re.match(r"Command (?:moved to|is running in) background\D{0,20}([0-9]*)", text):
        return still_running(call, "", match[1])
    if text.startswith("Command was automatically cancelled"):
        return timed_out(call, text.partition("\n")[2], seconds_in(text))
    if text.startswith("Command was cancelled by user before it could start"):
        return never_ran(call, text)
    if isinstance(call.action, Shell):
        text = text.removeprefix(f"Command: {call.action.command}\n")
    if not (start := re.search(r"^Output: ", text, re.M)):
        return ran(call, text, failed=text.startswith("Command was cancelled") or None)
    lines = text[start.end() :].split("\n")
    trailer: dict[str, str] = {}
    for name in ("Process Group PGID", "Background PIDs", "Signal", "Exit Code", "Error"):
        # An "Error" line of the client's own is always there in old releases, and rare in new ones.
        if (
            len(lines) > 1
            and lines[-1].startswith(f"{name}: ")
            and (name != "Error" or start.start())
        ):
            trailer[name] = lines.pop().removeprefix(f"{name}: ")
    output = "\n".join(lines).removeprefix("(empty)")
    if trailer.get("Signal", "0") not in ("0", "(none)"):
        return ran(call, output, failed=True)
    return ran(call, output, Fields({"Exit Code": 0} | trailer).integer("Exit Code"))


def any_client(call: Call, text: str, is_error: bool | None = None) -> Call:
    """For formats that do not say whose tools they carry."""
    if _CODEX_REFUSAL.match(text):
        return codex(call, text)
    if _OTHER_REFUSAL.match(text) or (isinstance(call.action, Other) and _BAD_INPUT.match(text)):
        return never_ran(call, text)
    if call.tool == "Bash" and isinstance(call.action, Shell):
        if is_error is None and not re.match(r"Exit code |\(Bash comp|Command running", text):
            return never_ran(call, text) if _CLAUDE_REFUSAL.match(text) else ran(call, text)
        return claude_code(call, text, is_error or text.startswith("Exit code "))
    if is_error and _CLAUDE_REFUSAL.match(text):
        return never_ran(call, text)
    if isinstance(call.action, Shell | Input | Patch):
        return _any_command(call, text, is_error)
    fields = parse_object(text)
    if isinstance(call.action, Read):
        return _any_read(call, call.action.path, text, is_error)
    if isinstance(call.action, Write) and call.tool in _NEVER_OVERWRITE and _CREATED.match(text):
        return with_sightings(ran(call, text, failed=False), [Sighting(call.action.path, None)])
    failed = is_error or bool(_FAILED_EDIT.match(text) or fields.text("error"))
    return ran(call, text, failed=failed)


def _any_read(call: Call, path: str, text: str, is_error: bool | None) -> Call:
    call = ran(call, text, failed=is_error or bool(_FAILED_EDIT.match(text)))
    if text.startswith("Here's the result of running `cat -n`") or re.match(r" *[0-9]+[\t→]", text):
        # The range that was asked for is not known here, so the end may be missing.
        return with_sightings(call, in_listing(path, text, to_the_end=False))
    return call


def _any_command(call: Call, text: str, is_error: bool | None) -> Call:
    if call.tool == "run_shell_command":
        return gemini_shell(call, text)
    fields = parse_object(text)
    if (code := fields.integer("exit_code", "returncode")) is not None:
        return ran(call, fields.text("output", "stdout") + fields.text("stderr"), code)
    if _codex_framing(text)[1:] != (None, ""):
        return codex(call, text)
    if match := re.match(
        rf"Command \w+ (?:successfully \(|with )exit code {_CODE}.*\n?(?:Output:\n)?", text
    ):
        return ran(call, text[match.end() :], int(match[1]))
    if match := re.match(rf"<returncode>{_CODE}</returncode>\n(?:<output>\n)?", text):
        return ran(call, text[match.end() :].removesuffix("</output>"), int(match[1]))
    if isinstance(call.action, Patch) and (is_error or _FAILED_EDIT.match(text)):
        return never_ran(call, text)
    return _openhands_trailer(call, text) or ran(call, text, failed=is_error)


def _openhands_trailer(call: Call, text: str) -> Call | None:
    lines = text.rstrip("\n").split("\n")
    trailer = ""
    while lines and re.match(
        r"\[(The command |Command finished|Current working|Python interp)", lines[-1]
    ):
        trailer = lines.pop() + trailer
    if not trailer:
        return None
    match = re.search(rf"exit code {_CODE}", trailer)
    if match and match[1] != "-1":
        return ran(call, "\n".join(lines), int(match[1]))
    return still_running(call, "\n".join(lines)) if match or "no new output" in trailer else None
