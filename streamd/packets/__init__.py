"""Compressed video: its clock, its ring, and the ways out of it."""
