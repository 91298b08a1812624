"""Traffic that leaves the machine."""
