"""Questions about many stored runs, and their removal."""
