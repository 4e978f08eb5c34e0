"""Stable-Baselines3 agents in the target. PyTorch is imported only where a model is at hand."""
