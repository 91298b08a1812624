"""Reads agents' logs. Each format is one module, and the format is found from the content."""

from replay.agents.importers.formats import read_trajectories

__all__ = ["read_trajectories"]
