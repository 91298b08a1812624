"""What the user said of an effect in words that the grammar cannot settle."""
