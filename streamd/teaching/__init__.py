"""Queries that are more than a phrase: described concepts, examples, and taught rules."""
