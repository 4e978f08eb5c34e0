"""Skills for any planning domain: learned on small problems, and followed on large ones."""
