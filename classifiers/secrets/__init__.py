"""Learns the values of secrets, and finds them again in any form."""

from classifiers.secrets.encodings import spellings
from classifiers.secrets.likeness import is_random, name_kind
from classifiers.secrets.unpacking import packing, unpack

__all__ = ["is_random", "name_kind", "packing", "spellings", "unpack"]
