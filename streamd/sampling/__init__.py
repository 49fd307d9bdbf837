"""Which pictures, and which parts of them, are worth encoding. Shared with `replay`."""
