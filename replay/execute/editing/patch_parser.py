"""Reads patches in the `*** Begin Patch` format."""

from dataclasses import dataclass, field
from typing import Literal

from replay.execute.editing.files import EditFailed

Operation = Literal["add", "delete", "update"]
_HEADINGS: dict[str, Operation] = {
    "*** Add File:": "add",
    "*** Delete File:": "delete",
    "*** Update File:": "update",
}


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)
    """Lines to pass before the context is sought."""
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each line's sign (" ", "-" or "+") and text."""
    at_end: bool = False


@dataclass
class Section:
    operation: Operation
    path: str
    move_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)

    @property
    def added_text(self) -> str:
        return "".join(text + "\n" for hunk in self.hunks for _, text in hunk.lines)


def parse_patch(patch: str) -> list[Section]:
    lines = [line.removesuffix("\r") for line in patch.split("\n")]
    trimmed = [line.strip() for line in lines]
    if "*** Begin Patch" not in trimmed or "*** End Patch" not in trimmed:
        raise EditFailed("the patch lacks its begin or end line")
    last = len(lines) - 1 - trimmed[::-1].index("*** End Patch")
    sections: list[Section] = []
    for line in lines[trimmed.index("*** Begin Patch") + 1 : last]:
        heading = next((heading for heading in _HEADINGS if line.startswith(heading)), None)
        if heading:
            sections.append(Section(_HEADINGS[heading], line.removeprefix(heading).strip()))
        elif sections:
            _add_line(sections[-1], line)
        elif line.strip():
            raise EditFailed("the patch has text before its first file")
    return sections


def _add_line(section: Section, line: str) -> None:
    if line.startswith("*** Move to:"):
        section.move_to = line.removeprefix("*** Move to:").strip()
        return
    if not line and (section.operation != "update" or not section.hunks):
        return
    if not section.hunks or (line.startswith("@@") and section.hunks[-1].lines):
        section.hunks.append(Hunk())
    hunk = section.hunks[-1]
    if line.startswith("@@"):
        if anchor := line[2:].removeprefix(" "):
            hunk.anchors.append(anchor)
    elif line.rstrip() == "*** End of File":
        hunk.at_end = True
    elif line[:1] in " +-":
        hunk.lines.append((line[:1] or " ", line[1:]))
    else:
        raise EditFailed(f"the patch for {section.path} has a line without a sign")
