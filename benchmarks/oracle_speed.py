"""A graphical rank query against the same flow through networkx, side by side in one run."""

import random
import time

import networkx as nx

from lahme_ref import GraphicalOracle, gallery, strategies

QUERIES = 300
REPEATS = 5


def trek_network(graph):
    """Both copies of the graph, with each node split in two to give it capacity 1."""
    network = nx.DiGraph()
    for node in graph.nodes:
        for copy in ("up", "down"):
            network.add_edge((node, copy, "in"), (node, copy, "out"), capacity=1)
        network.add_edge((node, "up", "out"), (node, "down", "in"))
    for cause, effect in graph.edges:
        network.add_edge((effect, "up", "out"), (cause, "up", "in"))
        network.add_edge((cause, "down", "out"), (effect, "down", "in"))
    return network


def networkx_rank(network, a, b):
    """The network is built once; only the source and the sink change with the query."""
    network.add_edges_from(("source", (node, "up", "in")) for node in a)
    network.add_edges_from(((node, "down", "out"), "sink") for node in b)
    rank = nx.maximum_flow_value(network, "source", "sink")
    network.remove_nodes_from(["source", "sink"])
    return rank


def microseconds(ask, queries):
    start = time.process_time()
    for a, b in queries:
        ask(a, b)
    return (time.process_time() - start) / len(queries) * 1e6


def measure(name, graph):
    draw = random.Random(0)
    queries = [
        [draw.sample(graph.observed, draw.randint(2, 4)) for _ in "ab"] for _ in range(QUERIES)
    ]
    exact, network = GraphicalOracle(graph), trek_network(graph)
    assert all(exact.rank(a, b) == networkx_rank(network, a, b) for a, b in queries)
    contenders = [
        lambda a, b: exact.rank_at_most(a, b, 1),
        lambda a, b: networkx_rank(network, a, b),
    ]
    runs = [[microseconds(ask, queries) for ask in contenders] for _ in range(REPEATS)]
    ours, theirs = map(min, zip(*runs, strict=True))
    print(f"| {name} | {len(graph.nodes)} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.0f} |")


if __name__ == "__main__":
    print(
        "| Structure | Nodes | `rank_at_most`, µs | networkx, µs | Ratio |\n|---|---|---|---|---|"
    )
    for name in ("figure-4", "figure-1", "tree-24"):
        measure(f"`{name}`", gallery.load(name))
    measure("random sealed", strategies.random_sealed(48, seed=0))
