"""What happened in a period: as a digest, as a file to hand on, and as a daily message."""
