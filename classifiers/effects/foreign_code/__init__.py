"""Code from elsewhere that was run, or made a dependency."""
