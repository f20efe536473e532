"""`peel`: take the graph apart from its leaves up. proofs_notes/peel.md proves it right."""

from lahme_ref.algorithms.peel.algorithm import peel

__all__ = ["peel"]
