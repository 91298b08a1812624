"""Copies a run together with all its content, so that it needs no store."""

import os
import tempfile
from collections.abc import Collection
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO, NamedTuple

from replay.run.file import RunWriter, load, payloads
from replay.run.file.embedding import is_outside_credential
from replay.run.file.frames import encode_frame, read_frames
from replay.run.file.records import encode
from replay.run.file.writer import check_output
from replay.run.model import Run
from snapshot.errors import UserError

_DIGEST_SIZE = 32


class Packed(NamedTuple):
    missing: list[str]
    """The paths of which some version is not to be had."""
    withheld: list[str]
    """The credential files and variables that were left out."""


def pack(source: Path, output: Path, *, include_secrets: bool = False) -> Packed:
    run = load(source)
    if not run.has_baseline:
        raise UserError(f"{source} was cut off before its baseline was whole.")
    check_output(output)
    files = [(key, entry.digest) for key, entry in run.file_versions() if entry.size]
    secret = {key for key, _ in files if not include_secrets and is_outside_credential(key)}
    # A credential that the agent copied into the workspace is evidence, and goes along.
    wanted = {digest for key, digest in files if key not in secret}
    variables = run.info.environment if include_secrets else _leaked_variables(run)
    with tempfile.TemporaryDirectory(prefix=".replay-", dir=output.parent) as scratch:
        draft = Path(scratch, "run")
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as copy:
            unwanted = {digest for _, digest in files} - wanted
            _copy_frames(run, source, copy, unwanted, variables)
        with closing(RunWriter.resume(draft, run.content)) as writer:
            missing = {
                key for key, digest in files if digest in wanted and not writer.embed(digest)
            }
            if run.complete and not writer.run.complete:
                writer.seal()
        os.replace(draft, output)
    left_out = run.info.environment.keys() - variables.keys()
    return Packed(sorted(missing), sorted([*secret, *(f"${name}" for name in left_out)]))


def _leaked_variables(run: Run) -> dict[str, str]:
    """Those that findings name. They are in the run anyway, and the findings rest on them."""
    if not run.info.environment:
        return {}
    findings = run.report().all_findings
    named = {one.get("name") for finding in findings for one in finding.evidence.get("secrets", ())}
    return {name: value for name, value in run.info.environment.items() if name in named}


def _copy_frames(
    run: Run, source: Path, copy: BinaryIO, unwanted: Collection[bytes], variables: dict[str, str]
) -> None:
    """Up to the last frame that `run` has seen, since a recorder may still be appending."""
    chain = b""
    with source.open("rb") as file:
        for frame in read_frames(file, source):
            payload = frame.payload
            if frame.kind == "head" and variables != run.info.environment:
                info = encode(replace(run.info, environment=variables))
                payload = payloads.pack(payloads.unpack(payload) | {"info": info})
            dropped = frame.kind == "blob" and payload[:_DIGEST_SIZE] in unwanted
            if not dropped and (frame.kind != "seal" or run.complete):
                data, chain = encode_frame(frame.kind, payload, chain)
                copy.write(data)
            if frame.chain == run.head:
                return
