"""`lahme draw`: a picture of a graph."""

from typing import Annotated

import typer

from lahme_ref.cli.presenting import OutputOption, Presentation
from lahme_ref.cli.terminal import FromOption, GraphArgument, JsonOption, print_json
from oracle.errors import InputError


def draw(
    graph: GraphArgument,
    output: OutputOption = None,
    truth: Annotated[
        str | None,
        typer.Option(metavar="GRAPH", help="Mark what is missing, extra or reversed against this."),
    ] = None,
    source_format: FromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Draw a graph as SVG, PNG, PDF, DOT or TikZ."""
    from lahme_ref.cli.graphs import read_model
    from lahme_ref.formats import model_json

    if not output:
        raise InputError("Name the picture's file with -o, such as -o graph.svg.")
    presentation = Presentation(output, sources=(graph, truth or graph))
    model = read_model(graph, source_format)
    against = None if truth is None else read_model(truth, source_format, directed=True).graph
    presentation.write(model, against)
    if as_json:
        print_json(model_json(model) | {"files": list(map(str, output))})
