"""Causal graphs with declared latents, and how two of them differ."""
