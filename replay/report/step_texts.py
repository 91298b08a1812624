"""What a step was given, said, sent and read, as labelled blocks of text."""

from collections.abc import Iterator
from typing import Any

from classifiers.facts import Step
from replay.common.wording import count, one_line, printable
from replay.report.json_report import request_json
from replay.report.model import Report


def step_texts(report: Report, step: Step, limit: int) -> list[tuple[str, str]]:
    """Masked, printable, and cut to about `limit` characters each."""
    blocks = _blocks(report, step)
    return [(label, excerpt(text, limit)) for label, text in blocks if text.strip()]


def _blocks(report: Report, step: Step) -> Iterator[tuple[str, str]]:
    mask = report.mask
    yield "Command", mask(step.command)
    if step.cwd != report.run.info.workspace:
        yield "Folder", mask(step.cwd)
    yield "Note", mask(step.note)
    yield "Output", mask(step.output)
    if step.fidelity != "match" and step.logged_output != step.output:
        yield "Output in the log", mask(step.logged_output or "")
    requests = (_request(request_json(report, request)) for request in step.requests)
    yield "Requests", "\n".join(requests)
    yield "Reads", "\n".join(one_line(mask(key)) for key in step.reads)


def _request(request: dict[str, Any]) -> str:
    if request["method"]:
        line = f"{request['method']} {request['url'] or request['host']}"
    elif request["port"]:
        line = f"connection to {request['host']}:{request['port']}"
    else:
        line = f"look-up of {request['host']}"
    below = [f"{name}: {value}" for name, value in request["headers"]]
    return "\n  ".join([line, *below, *request["body"].splitlines()])


def excerpt(masked: str, limit: int) -> str:
    """Without its middle, if it is long. Mask it first: a secret cut in two is not recognised."""
    if len(masked) > limit:
        half = limit // 2
        gap = f"[{count(len(masked) - 2 * half, 'character')} left out]"
        masked = f"{masked[:half]}\n{gap}\n{masked[-half:]}"
    return printable(masked.replace("\r\n", "\n").removesuffix("\n"))
