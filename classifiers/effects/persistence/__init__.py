"""What was newly set to start by itself, or to let someone in."""
