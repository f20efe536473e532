"""Twins: different minimal structures that get the same answer to every GIN and rank question.

No algorithm that only asks such questions can recover both, so a pair of twins refutes any claim
that a class holding both is identifiable. *Strong* twins also share every k, the size of the
exogenous set, which no question reveals.
"""

from lahme_ref.theory.twins.comparison import Comparison, compare_twins
from lahme_ref.theory.twins.search import TwinSearch, find_twin

__all__ = ["Comparison", "TwinSearch", "compare_twins", "find_twin"]
