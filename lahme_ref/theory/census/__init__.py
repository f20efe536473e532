"""Every minimal structure of a given size: its class, who recovers it, and its twins."""

from lahme_ref.theory.census.enumeration import minimal_structures

__all__ = ["minimal_structures"]
