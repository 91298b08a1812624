"""One module for each format, with `FORMAT` at its end. Larger ones have helpers beside them."""
