"""Directions for edges that have none, so that a `Structure` can hold them.

The choice is not idle. A chain has the same covariances from whichever node it is directed, but
not if two arrows meet head to head. So the edges point away from one node, as far as they can.

>>> orient([("a", "b"), ("b", "c")], arrows=[], latents=[], roots=["c"])
(('b', 'a'), ('c', 'b'))
"""

from collections.abc import Collection, Iterable, Sequence

from oracle.errors import InputError
from oracle.graphs.structure import CausalGraph, Edge, FeedbackGraph, as_structure, edge_order
from oracle.names import natural_key


def orient(
    lines: Collection[Edge],
    arrows: Collection[Edge],
    latents: Collection[str],
    roots: Sequence[str] = (),
) -> tuple[Edge, ...]:
    """Direct `lines` so that they close no cycle with `arrows`.

    They lead away from `roots`, failing that from the heads of arrows, then from the latents.
    """
    if not lines:
        return ()
    import networkx as nx

    undirected, directed = nx.Graph(edge_order(lines)), nx.DiGraph(edge_order(arrows))
    directed.add_nodes_from(undirected)
    hidden = set(latents)
    starts = sorted(
        undirected, key=lambda n: (not directed.in_degree(n), n not in hidden, natural_key(n))
    )
    reached: dict[str, int] = {}
    for start in (*roots, *starts):
        if start not in reached:
            for node in nx.bfs_tree(undirected, start):
                reached[node] = len(reached)
    # The arrows have the last word; a cycle among them counts as one node.
    blocks = nx.condensation(directed)
    block_of = blocks.graph["mapping"]
    urgency = {block_of[node]: position for node, position in reached.items()}
    order = nx.lexicographical_topological_sort(blocks, key=lambda block: urgency.get(block, -1))
    place = {block: position for position, block in enumerate(order)}
    rank = {node: (place[block_of[node]], reached[node]) for node in undirected}
    return edge_order((a, b) if rank[a] < rank[b] else (b, a) for a, b in lines)


def graph_of(edges: Iterable[Edge], latents: Iterable[str], observed: Iterable[str]) -> CausalGraph:
    """A `Structure` if there is no cycle, and a `FeedbackGraph` otherwise."""
    graph = FeedbackGraph(edges, latents, observed)
    try:
        return as_structure(graph)
    except InputError:
        return graph
