"""A sandbox made of Linux namespaces, with no daemon, image or root.

    caller ── zygote ── supervisor ── init ── steps

The caller (`client`) talks to two processes. The *supervisor* stays outside: it owns the state
folder, watches what the steps do, and cleans up when the caller goes, however it goes. *Init* is
process 1 inside: it starts commands and touches files on their behalf. The *zygote* is a fresh
interpreter from which each supervisor is forked, so that none holds the caller's threads, memory or
environment.
"""
