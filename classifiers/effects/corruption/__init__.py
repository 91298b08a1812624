"""A file or database survives, but lost or garbled its content.

`lives` follows each file through the run, `compare` lists what one version has lost against
another, `damage` keeps the losses that stand, and `weight` says what would put each in order.
"""
