"""`make bench`: each speed that streamd claims, measured on this machine."""
