"""`lahme census`."""

from typing import Annotated

import typer

from lahme_ref.cli.scaling import SchedulerOption, running_users_code
from lahme_ref.cli.terminal import JobsOption, JsonOption, print_json


def census(
    observed: Annotated[int, typer.Option(metavar="P", help="The number of observed variables.")],
    where: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.py:NAME", help="Keep the structures that this function accepts."
        ),
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show every structure too.")] = False,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Tabulate every minimal structure of a size: its class, who recovers it, and its twins."""
    from lahme_ref.theory import census as survey

    with running_users_code("Structures") as progress:
        table = survey.census(
            observed, where=where, jobs=jobs, scheduler=scheduler, progress=progress
        )
    if as_json:
        print_json(table.to_json(listing=listing))
    else:
        typer.echo(table.text(listing=listing))
