"""Measures for a user's own stimuli, from a finished run."""
