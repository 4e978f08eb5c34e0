"""The options paper's transfer: a source's policy as a relational option in the target."""
