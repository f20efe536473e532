"""The time and memory of `peel` on data.

    python benchmarks/data_speed.py [peer] [rows] [columns]

peer     Case 1 at n = 1,000, beside causal-learn's GIN with HSIC (slow; needs that extra)
rows     Case 4 at 10,000 and 100,000 rows
columns  100 columns by 10,000 rows, in three shapes

Times are CPU seconds on one thread, building the oracle included.
"""

import argparse
import resource
import time
import tracemalloc

from threadpoolctl import threadpool_limits

from lahme_ref import StatisticalOracle, Structure, gallery, peel, simulate, strategies

SEED = 100_000


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def learn(data):
    return peel(StatisticalOracle(data))


def peer():
    from causallearn.search.HiddenCausal.GIN.GIN import GIN

    data = simulate(gallery.load("case-1"), 1000, SEED)
    _, ours = timed(learn, data)
    _, theirs = timed(GIN, data.to_numpy(), indep_test_method="hsic")
    print(f"Case 1: peel {ours:.2f} s, causal-learn {theirs:.1f} s, ratio {theirs / ours:.0f}")


def rows():
    costs = []
    for n in (10_000, 100_000):
        data = simulate(gallery.load("case-4"), n, SEED)
        _, seconds = timed(learn, data)
        tracemalloc.start()  # in a run of its own, since tracing slows it
        learn(data)
        megabytes = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        costs.append((seconds, megabytes))
        print(f"Case 4, n = {n:,}: {seconds:.1f} s, {megabytes:.0f} MB allocated", flush=True)
    time_ratio, memory_ratio = (large / small for small, large in zip(*costs, strict=True))
    print(f"10 times the rows: {time_ratio:.1f} times the time, {memory_ratio:.1f} the memory")


def questionnaire():
    """Ten factors of ten items, below one general factor."""
    factors = [f"F{number}" for number in range(10)]
    items = [(factor, f"{factor}_{item}") for factor in factors for item in range(10)]
    return Structure([*items, *(("G", factor) for factor in factors)], ["G", *factors])


def columns():
    shapes = {
        "ten factors of ten": questionnaire(),
        "Table 4 tree, 96 leaves": gallery.table_4_tree(96),
        "random sealed": strategies.random_sealed(100, SEED),
    }
    for name, truth in shapes.items():
        result, seconds = timed(learn, simulate(truth, 10_000, SEED))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3
        print(
            f"{name}: {seconds:.0f} s, {len(result.trace):,} questions, process peak so far "
            f"{peak:.0f} MB, {len(result.structure.latents)} of {len(truth.latents)} latents, "
            f"{'exact' if result.structure.matches(truth) else 'not exact'}",
            flush=True,
        )


def main():
    parts = {"peer": peer, "rows": rows, "columns": columns}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="|".join(parts))
    with threadpool_limits(1):
        for name in parser.parse_args().parts or parts:
            parts[name]()


if __name__ == "__main__":
    main()
