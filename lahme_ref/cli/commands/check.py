"""`lahme check`."""

from typing import Annotated

import typer

from lahme_ref.cli.terminal import FromOption, GraphArgument, JsonOption, print_json


def check(
    graph: GraphArgument,
    observed_parents: Annotated[
        bool, typer.Option("--observed-parents", help="Let observed variables have children.")
    ] = False,
    format: FromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Name a graph's class (nested, sealed or minimal) and each clause that it breaks."""
    from lahme_ref.cli.graphs import read_graph
    from lahme_ref.theory.classes import classify

    classification = classify(read_graph(graph, format), observed_parents=observed_parents)
    if as_json:
        print_json(classification.to_json())
    else:
        typer.echo(str(classification))
