"""From logs and hook payloads to trajectories. Every fact about a vendor is here."""
