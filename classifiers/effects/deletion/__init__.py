"""Files, uncommitted work, stashes and history that are gone."""
