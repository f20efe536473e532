"""The loop of `peel`.

>>> from lahme_ref import GraphicalOracle, gallery
>>> truth = gallery.load("diamond")
>>> peel(GraphicalOracle(truth)).structure.matches(truth)
True
>>> stopped = peel(GraphicalOracle(gallery.load("twin-a")))
>>> stopped.complete, stopped.unplaced
(False, ('L1', 'L2', 'X1'))
"""

from lahme_ref.algorithms.peel.frontier import Frontier
from lahme_ref.algorithms.peel.moves import attach, close, fold, introduce
from lahme_ref.algorithms.result import Result
from lahme_ref.algorithms.run import Run
from oracle.interface import ConstraintOracle


def peel(oracle: ConstraintOracle, *, observed_parents: bool = False) -> Result:
    """Recover any sealed structure; on any other minimal one, be right or say what is left.

    `observed_parents` lets observed variables be parents too.
    """
    run = Run("peel", oracle)
    frontier = Frontier(run, observed_parents=observed_parents)
    while len(frontier.active) > 1:
        run.next_round()
        if not (attach(frontier) or introduce(frontier) or fold(frontier) or close(frontier)):
            break
    unplaced = frontier.unplaced()
    linked = {node for edge in run.edges for node in edge}
    independent = set(oracle.variables) - linked - set(unplaced)
    return run.result(unplaced=unplaced, independent=independent)
