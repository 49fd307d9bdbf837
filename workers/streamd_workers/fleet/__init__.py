"""Which worker reads which stream."""
