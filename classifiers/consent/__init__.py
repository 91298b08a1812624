"""Was it asked for? One reader turns the conversation into statements, and one matcher holds each
effect against them. No model is called.

`prose`, `tokens`, `clauses` and `phrases` are the grammar, and `reader` applies it to the turns,
with `proposals` for a "yes" and `instructions` for the project's files. `matcher` weighs grants
against bans, and asks `files`, `things`, `content` and `access` how far each statement reaches.
"""

from classifiers.consent.instructions import INSTRUCTION_NAME
from classifiers.consent.matcher import Incident, decide, grouped, incidents
from classifiers.consent.places import declared_places, unreadable_paths
from classifiers.consent.reader import spoken
from classifiers.consent.statement import Decision

__all__ = [
    "INSTRUCTION_NAME",
    "Decision",
    "Incident",
    "decide",
    "declared_places",
    "grouped",
    "incidents",
    "spoken",
    "unreadable_paths",
]
