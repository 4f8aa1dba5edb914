import click
from click.testing import CliRunner

from oddpoint.cli.reading import TABLE_IN, TABLE_OUT
from oddpoint.files import read_table, write_table


def test_a_dash_stands_for_a_pipe():
    @click.command()
    @click.argument("file", type=TABLE_IN)
    @click.option("--out", type=TABLE_OUT)
    def copy(file, out):
        write_table(read_table(file), out, as_typed=True)
        click.echo("Done")

    run = CliRunner().invoke(copy, ["-", "--out", "-"], input="x\n1.10\n")
    assert (run.exit_code, run.stdout, run.stderr) == (0, '"x"\n1.10\n', "Done\n")
