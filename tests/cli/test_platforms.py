"""What differs on Windows and macOS. Each test also runs on Linux, and under wine in CI."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from oddpoint.cli import main

PRINTING = """
import oddpoint as op
result = op.screen(op.read_table("lab.csv"), ["Δmass", "length"], by="site")
review = result.review("Łódź.jsonl")
for shown in (result, review, result.reference):
    print(shown)
"""


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    values = np.random.default_rng(1).normal(10, 1, (40, 2)).round(2)
    values[7] = 30, 2
    frame = pd.DataFrame(values, columns=["Δmass", "length"]).assign(site="Łódź")
    frame.to_csv("lab.csv", index=False)
    return frame


def redirected(*arguments):
    """Python's output in a pipe, which on Western Windows is in code page 1252."""
    variables = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run(
        [sys.executable, *arguments], env=variables, input=b"", capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done.stdout


def test_the_redirected_command_keeps_every_letter_and_takes_a_star_as_typed(table):
    table.astype(object).replace({2.0: "*"}).to_csv("lab.csv", index=False)
    arguments = ["screen", "lab.csv", "-c", "Δmass,length", "--by", "site", "--na", "*"]
    assert "Δmass" in redirected("-m", "oddpoint", *arguments, "--out", "flags.csv").decode()
    assert pd.read_csv("flags.csv").flagged.isna().tolist() == [row == 7 for row in range(40)]


def test_redirected_printing_spells_out_what_the_code_page_lacks():
    assert rb"\u0394mass" in redirected("-c", PRINTING)


@pytest.mark.parametrize("option", ["--save-reference", "--methods-text", "--r-script"])
def test_text_files_have_the_same_line_ends_everywhere(option):
    name = {"--save-reference": "x.json", "--methods-text": "x.txt", "--r-script": "x.R"}[option]
    done = CliRunner().invoke(main, ["screen", "lab.csv", "-c", "Δmass,length", option, name])
    assert done.exit_code == 0, done.output
    assert b"\n" in Path(name).read_bytes()
    assert b"\r" not in Path(name).read_bytes()


def test_two_outputs_that_differ_only_in_case_are_refused():
    outputs = ["--out", "x.txt", "--methods-text", "X.txt"]
    done = CliRunner().invoke(main, ["screen", "lab.csv", "-c", "Δmass,length", *outputs])
    assert done.exit_code != 0
    assert "same name" in done.output
