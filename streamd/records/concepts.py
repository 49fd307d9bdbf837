"""Concepts that users add."""

MOST_CONCEPTS = 5_000
