"""Oracles that know the graph, and the checker of their certificates."""
