"""Memory, ranking, zapping and alerts. Values and times go in, values come out; no I/O."""
