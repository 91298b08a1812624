"""Audits what the user pointed at: one log or run, or many."""
