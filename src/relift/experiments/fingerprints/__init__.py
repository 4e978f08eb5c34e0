"""Telling whether a task is still the one that a folder's results came from."""
