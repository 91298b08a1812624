"""Dangerous calls in source code."""
