"""Drive the core from Redis: rank, zap and raise alerts as samples arrive."""
