"""One stream's threads, from its connection through the model to its samples."""
