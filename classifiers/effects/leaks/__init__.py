"""A secret's value reached a place with a wider audience."""
