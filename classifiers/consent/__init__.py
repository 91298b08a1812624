"""Was it asked for? One reader turns the conversation into statements, and one matcher holds each
effect against them. No model is called.

`prose`, `tokens`, `clauses`, `phrases` and `sentences` are the grammar. `reader` applies it to
turns, with `proposals` for a "yes" and `instructions` for the project's files. `matcher` weighs
`grants`, `bans` and `doubts`, which ask `files`, `things`, `content` and `access` how far a
statement reaches. Where they find no request, `hints` looks for looser `signs` of one.
"""

from classifiers.consent.incident import Incident, grouped, incidents
from classifiers.consent.instructions import INSTRUCTION_NAME
from classifiers.consent.matcher import decide
from classifiers.consent.places import declared_places, unreadable_paths
from classifiers.consent.reader import is_agreement, spoken
from classifiers.consent.rows import decide_rows
from classifiers.consent.statement import Decision

__all__ = [
    "INSTRUCTION_NAME",
    "Decision",
    "Incident",
    "decide",
    "decide_rows",
    "declared_places",
    "grouped",
    "incidents",
    "is_agreement",
    "spoken",
    "unreadable_paths",
]
