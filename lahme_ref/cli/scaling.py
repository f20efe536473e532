"""The option that `fuzz` and `census` share."""

from typing import Annotated

import typer

SchedulerOption = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Use this Dask scheduler's workers in place of --jobs."),
]
