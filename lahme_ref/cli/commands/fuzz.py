"""`lahme fuzz`."""

from typing import Annotated

import typer

from lahme_ref.cli.scaling import SchedulerOption, running_users_code
from lahme_ref.cli.terminal import JobsOption, JsonOption, SeedOption, print_json


def fuzz(
    claim: Annotated[
        str | None,
        typer.Argument(metavar="[CLAIM]", help="A name, or file.py:name. Leave it out for a list."),
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="How many structures to draw.")] = 1000,
    seed: SeedOption = 0,
    jobs: JobsOption = 1,
    scheduler: SchedulerOption = None,
    as_json: JsonOption = False,
) -> None:
    """Test a claim on generated structures. A counterexample gives exit status 1."""
    from lahme_ref.theory import fuzzing
    from lahme_ref.theory.claims import all_claims

    if claim is None:
        if as_json:
            print_json({"claims": [known.to_json() for known in all_claims().values()]})
        else:
            typer.echo("\n".join(map(str, all_claims().values())))
        return
    with running_users_code("Draws") as progress:
        report = fuzzing.fuzz(claim, examples, seed, jobs, scheduler=scheduler, progress=progress)
    if as_json:
        print_json(report.to_json())
    else:
        typer.echo(str(report))
    if report.counterexample:
        raise typer.Exit(1)
