"""How long work tells its caller how far it has come."""

from collections.abc import Callable

Advance = Callable[[int, int], None]
"""Takes how many are done, and how many there are."""
