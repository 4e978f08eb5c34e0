"""Alchemy's files: reading them, grounding their formulas, and learning and inference on them."""
