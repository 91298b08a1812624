"""Was it asked for? No model is called.

`reader` turns the conversation into statements, and `matcher` says how closely each reaches an
effect. `decision` weighs the grants against the bans, and asks `doubt` where neither settles it.
"""

from classifiers.consent.decision import decide
from classifiers.consent.incident import Incident, grouped, incidents
from classifiers.consent.places import declared_places, unreadable_paths
from classifiers.consent.reader.conversation import is_agreement, spoken
from classifiers.consent.reader.instructions import INSTRUCTION_NAME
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
