"""``oddpoint verify``."""

from typing import Any

import click

from oddpoint.cli.options import ScreeningCommand, run, screening_options


@click.command("verify", cls=ScreeningCommand)
@screening_options
@click.option(
    "--r",
    metavar="NAME_OR_PATH",
    help="reference, system, or the path of an R. By default the reference R, if it is installed.",
)
def command(r: str | None, **settings: Any) -> None:
    """Screen FILE here and in live R, and compare row by row. A mismatch exits with 1."""
    verification = run(settings).verify(r=r)
    click.echo(repr(verification))
    if not verification.ok:
        raise SystemExit(1)
