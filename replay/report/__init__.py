"""Judges a run, and renders the report. Each form masks secrets and keeps text as text."""
