"""What the agent said that it did, held against the record."""
