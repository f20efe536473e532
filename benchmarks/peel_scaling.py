"""How the questions and the time of `peel` on exact answers grow with the observed variables, p."""

import random
import time
from itertools import pairwise

import numpy as np

from lahme_ref import GraphicalOracle, Structure, gallery, peel, strategies


def chain(observed):
    """The shape of the paper's Case 2: one indicator for each latent, and two at either end."""
    latents = [f"L{number}" for number in range(observed - 2)]
    parents = [latents[0], *latents, latents[-1]]
    edges = [(latent, f"X{number}") for number, latent in enumerate(parents)]
    return Structure([*edges, *pairwise(latents)], latents)


SHAPES = {
    "Table 4 tree": (gallery.table_4_tree, (24, 48, 96, 192)),
    "random sealed": (lambda p: strategies.random_sealed(p, seed=0), (24, 60, 120, 240)),
    "chain": (chain, (24, 60, 120, 240)),
}


def measure(graph):
    """Distinct questions and CPU seconds, with names shuffled so that their order is no help."""
    names = random.Random(0).sample(graph.observed, len(graph.observed))
    truth = graph.renamed(dict(zip(graph.observed, names, strict=True)))
    start = time.process_time()
    result = peel(GraphicalOracle(truth))
    seconds = time.process_time() - start
    assert result.structure.matches(truth)
    return len(result.trace), seconds


def exponent(sizes, values):
    return np.polyfit(np.log(sizes), np.log(values), 1)[0]


if __name__ == "__main__":
    print("| Shape | p | Distinct questions | CPU seconds |\n|---|---|---|---|")
    for shape, (build, sizes) in SHAPES.items():
        questions, seconds = zip(*(measure(build(size)) for size in sizes), strict=True)
        for row in zip(sizes, questions, seconds, strict=True):
            print("| {} | {} | {:,} | {:.2f} |".format(shape, *row))
        growth = exponent(sizes, questions), exponent(sizes, seconds)
        print("| {} | fitted exponent | {:.2f} | {:.2f} |".format(shape, *growth), flush=True)
