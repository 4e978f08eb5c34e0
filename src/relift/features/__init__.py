"""Lifted features: numbers about a state or an action that mean the same with any objects."""
