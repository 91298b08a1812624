"""Re-executes trajectories in a sandbox."""
