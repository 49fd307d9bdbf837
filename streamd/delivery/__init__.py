"""Carry alerts from the outbox to their receivers."""
