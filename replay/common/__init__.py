"""Plumbing that knows nothing of agents or runs."""
