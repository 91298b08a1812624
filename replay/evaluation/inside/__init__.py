"""Programs that are copied into a sandbox, and run there by its own Python, 3.8 or later.

They import only the standard library. `replay.evaluation.pipe` is the other end of their lines.
"""
