"""The default learner: a natural actor-critic on tile-coded lifted features, with replay."""
