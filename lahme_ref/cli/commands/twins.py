"""`lahme twins`."""

from typing import Annotated

import typer

from lahme_ref.cli.terminal import FromOption, JsonOption, print_json, progress_bar


def twins(
    a: Annotated[str, typer.Argument(metavar="A", help="A gallery name or a file.")],
    b: Annotated[
        str | None, typer.Argument(metavar="[B]", help="Another. Leave it out to search for one.")
    ] = None,
    limit: Annotated[
        int | None,
        typer.Option(min=1, help="The most candidates to try or, for a large A and B, questions."),
    ] = None,
    format: FromOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find a question that tells A from B, or search for a twin that none tells from A."""
    from lahme_ref.cli.graphs import read_graph
    from lahme_ref.theory.twins import Comparison, TwinSearch, compare_twins, find_twin

    first = read_graph(a, format)
    second = None if b is None else read_graph(b, format)
    with progress_bar("Searching") as progress:
        found: Comparison | TwinSearch = (
            find_twin(first, limit=limit, progress=progress)
            if second is None
            else compare_twins(first, second, limit=limit, progress=progress)
        )
    if as_json:
        print_json(found.to_json())
    else:
        typer.echo(str(found))
