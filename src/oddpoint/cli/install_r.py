"""``oddpoint install-r``."""

import click

from oddpoint.bridge import environments


@click.command("install-r")
@click.argument(
    "names",
    nargs=-1,
    metavar="[NAME]...",
    type=click.Choice(["reference", "robustbase095", "openblas"]),
)
def command(names: tuple[str, ...]) -> None:
    """Install the reference R in your cache folder, or the builds robustbase095 and openblas."""
    for name in names or ("reference",):
        if not environments.is_installed(name):
            click.echo(f"Installing the {name} R from conda-forge...")
        click.echo(f"The {name} R is in {environments.install(name)}")
