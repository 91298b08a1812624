"""Many logs, cases or runs in one command, and the one report on them all."""
