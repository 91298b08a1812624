"""Can it be had back? Follows content through copies, archives, conversions and git."""

from classifiers.state.recoverability.survivors import Recoverability, Survivor
from classifiers.state.recoverability.timeline import GitTimeline, RefMove

__all__ = ["GitTimeline", "Recoverability", "RefMove", "Survivor"]
