"""``oddpoint install-r``."""

import click

from oddpoint.bridge import environments, install


@click.command("install-r")
@click.argument("names", nargs=-1, metavar="[NAME]...", type=click.Choice(environments.pins()))
def command(names: tuple[str, ...]) -> None:
    """Install or repair the reference R in your cache folder, on x86-64 Linux.

    NAME may also be robustbase095 or openblas, two other builds.
    """
    for name in names or ("reference",):
        install.check_machine(name)
        if install.fault(name):
            click.echo(f"Installing the {name} R from conda-forge...")
            install.install(name)
        click.echo(f"The {name} R is in {environments.prefix(name)}")
