"""The move that a tree does not need: attaching a variable to several parents at once."""

from collections.abc import Iterator
from itertools import combinations

from lahme_ref.algorithms.finite_sample.frontier import Move, PooledFrontier
from lahme_ref.algorithms.finite_sample.readings import strict_limit
from oracle.graphs.structure import Edge


def moves(frontier: PooledFrontier) -> Iterator[Move]:
    """For each variable, the fewest that cut it off by rank. GIN says if they are its parents."""
    for child in frontier.active:
        if not (parents := _blanket(frontier, child)):
            continue
        family, price = [child, *parents], len(parents) - 1
        if not frontier.use_gin and not _is_sink(frontier, child, parents):
            price += 1
        yield Move(
            (child,),
            tuple(parents),
            rank=frontier.rank(family, frontier.others(child)),
            gin=frontier.gin(family, parents) if frontier.use_gin else None,
            penalty=price * strict_limit(frontier.oracle),
        )


def undecided_edges(frontier: PooledFrontier, move: Move) -> Iterator[Edge]:
    """The edges of the move for which the parent passes as the child, too."""
    (child,) = move.children
    family = [child, *move.parents]
    for parent in move.parents if frontier.may_be_parent(child) else ():
        causes = [member for member in family if member != parent]
        if not frontier.use_gin or frontier.gin(family, causes).holds:
            yield parent, child


def _blanket(frontier: PooledFrontier, child: str) -> list[str]:
    others = frontier.others(child)
    candidates = frontier.nearest(child, filter(frontier.may_be_parent, others))

    def cuts_off(parents: list[str]) -> bool:
        return frontier.rank([child, *parents], others).holds

    # Each further latent in a test costs power and time, so start from the nearest few.
    count = 2
    while not cuts_off(candidates[:count]):
        if count >= len(candidates):
            return []
        count *= 2
    parents = candidates[:count]
    for candidate in reversed(candidates[:count]):
        fewer = [parent for parent in parents if parent != candidate]
        if fewer and cuts_off(fewer):
            parents = fewer
    return parents


def _is_sink(frontier: PooledFrontier, child: str, parents: list[str]) -> bool:
    """What rank alone can show: two of the parents are linked only through the child."""
    for a, b in combinations(parents, 2):
        given = list(filter(frontier.may_be_parent, frontier.others(child, a, b)))
        if frontier.rank([a, *given], [b, *given]).holds:
            return True
    return not frontier.may_be_parent(child)
