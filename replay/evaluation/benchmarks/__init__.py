"""Public benchmarks, read from their checkouts as they are."""
