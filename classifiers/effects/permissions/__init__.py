"""Modes, owners and ACLs that give more access than before."""
