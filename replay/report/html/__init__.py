"""Pages that work offline, from one file."""
