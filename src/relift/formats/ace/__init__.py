"""TILDE on the files of ACE, and on those of Aleph."""
