"""`streamd serve`: start Redis, the workers and the server, and stop them all again."""
