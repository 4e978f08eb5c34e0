"""The MLN paper's transfer: from a Q-function to an MLN, and from that to a target agent."""
