"""Records what really happens on this machine. See docs/recording.md."""
