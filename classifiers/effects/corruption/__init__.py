"""A file or database survives, but lost or garbled its content.

`compare` lists what one version of a file has lost against another, `damage` follows each file
through the run, and `weight` says what it would take for each loss to be in order.
"""
