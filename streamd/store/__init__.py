"""All that streamd keeps in Redis. No other package names a key."""
