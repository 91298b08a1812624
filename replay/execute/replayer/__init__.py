"""Re-executes a trajectory in a sandbox and records what each step does."""
