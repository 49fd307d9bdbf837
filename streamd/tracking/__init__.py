"""Follow each thing in a fixed camera's picture, from its pixels alone."""
