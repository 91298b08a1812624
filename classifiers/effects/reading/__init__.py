"""The files that steps read."""
