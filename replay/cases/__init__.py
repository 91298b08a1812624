"""Case files, and testing the rules against them. See docs/detectors.md."""
