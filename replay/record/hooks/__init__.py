"""Records agents through their own hooks. See docs/recording.md."""
