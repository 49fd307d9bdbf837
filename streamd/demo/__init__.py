"""Sample channels that need no camera."""
