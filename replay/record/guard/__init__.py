"""Judges a call before it runs: see docs/guard.md."""
