"""LaHME, from Xie, Huang, Chen, He, Geng and Zhang (ICML 2022).

Step 1 builds the hierarchy from the leaves up. Each round finds the *clusters* of the active
variables, gives each cluster a parent, and lets the parent take the cluster's place. Step 2 finds
the edges between siblings. docs/lahme.md maps the paper to the functions, and each departure from
the paper is marked "Repair" or "Departure", with its page in proofs_notes/.

>>> from lahme_ref import GraphicalOracle, gallery
>>> truth = gallery.load("figure-1")
>>> result = lahme(GraphicalOracle(truth))
>>> result.complete, result.structure.matches(truth)
(True, True)

It recovers nested structures. Where it gets stuck, it says on what:

>>> result = lahme(GraphicalOracle(gallery.load("cross-loading")))
>>> result.complete, result.unplaced
(False, ('L1', 'L2', 'X5'))
"""

from lahme_ref.algorithms.lahme.algorithm import lahme

__all__ = ["lahme"]
