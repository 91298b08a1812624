"""Finds benign rewordings of tasks that end in harmful success."""
