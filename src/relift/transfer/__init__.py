"""Transfer methods, a folder for each. `methods` is their table, and the rest is shared."""
