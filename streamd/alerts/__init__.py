"""Run standing rules and watches, and store the alerts that they raise."""
