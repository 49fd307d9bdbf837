"""The files of the dashboard page."""
