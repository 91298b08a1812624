"""The data model of a run, and its file."""
