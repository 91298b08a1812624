"""What the programs that a step ran can have done, read from their names, recipes and code."""
