"""`auto`, the default method: a few weighted rules, kept for as long as they help."""
