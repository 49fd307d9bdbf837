"""Streams' video, kept as short segments in a folder or a bucket."""
