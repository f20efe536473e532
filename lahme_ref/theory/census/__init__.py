"""Every minimal structure of a given size: its class, who recovers it, and its twins."""

from lahme_ref.theory.census.survey import census
from lahme_ref.theory.census.table import Census, Entry
from lahme_ref.theory.enumeration import minimal_structures

__all__ = ["Census", "Entry", "census", "minimal_structures"]
