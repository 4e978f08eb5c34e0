"""Aleph's files, and the clause search on them."""
