"""Shared history overwritten, and branches or releases sent out."""
