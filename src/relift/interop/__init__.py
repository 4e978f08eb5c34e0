"""Users' own agents and records: Python functions, Stable-Baselines3, and episodes in CSV."""
