"""Structures for the tests of LaHME."""

from functools import cache
from itertools import combinations, combinations_with_replacement, count, product

import networkx as nx
import pytest

from oracle import Structure


@pytest.fixture
def arrows():
    """Read "L1 L2 -> X1 X2; ...", in which every name but an X is latent."""

    def read(text):
        parts = (statement.split("->") for statement in text.split(";"))
        edges = [(a, b) for tails, heads in parts for a in tails.split() for b in heads.split()]
        return Structure(edges, {node for edge in edges for node in edge if node[0] != "X"})

    return read


@pytest.fixture
def all_nested():
    """Every nested structure with so many observed variables, a few of them more than once.

    The census lists all minimal structures, and so cannot reach the sizes that some tests need.
    """
    return nested_structures


@cache
def nested_structures(observed):
    return tuple(_built(shape) for shape in _shapes(observed) if len(shape[0]) >= 3)


@cache
def _shapes(leaves):
    """Each (children, edges among the children) with so many leaves. A leaf has no children."""
    if leaves == 1:
        return [((), ())]
    return [
        (children, edges)
        for chosen in _multisets(leaves, leaves - 1)
        for children, edges in _linked(chosen)
    ]


def _multisets(leaves, largest):
    if leaves == 0:
        yield ()
    elif largest:
        for number in range(leaves // largest + 1):
            for some in combinations_with_replacement(_shapes(largest) if number else (), number):
                for rest in _multisets(leaves - number * largest, largest - 1):
                    yield some + rest


def _linked(children):
    pairs = list(combinations([i for i, child in enumerate(children) if child[0]], 2))
    for choice in product(*[((), ((i, j),), ((j, i),)) for i, j in pairs]):
        edges = sum(choice, ())
        free = len(children) - len({end for edge in edges for end in edge})
        if free >= 2 and nx.is_directed_acyclic_graph(nx.DiGraph(edges)):
            yield children, edges


def _built(shape):
    latent, observed, edges = count(1), count(1), []

    def build(children, links):
        name = f"L{next(latent)}" if children else f"X{next(observed)}"
        below = [build(*child) for child in children]
        edges.extend([(name, child) for child in below] + [(below[i], below[j]) for i, j in links])
        return name

    build(*shape)
    return Structure(edges, {cause for cause, _ in edges})
