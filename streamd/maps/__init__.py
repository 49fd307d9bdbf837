"""Lay pictures out by likeness."""
