"""Files as instruments and people lay them out, and the advice given where one is in doubt."""

import ast
import re
import shlex

import pytest
import xlsxwriter
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from oddpoint import OddpointError
from oddpoint.cli import main
from oddpoint.files import read_batches, read_table

MASSES = [46.4, 54.7, 46.2, 55.4, 51.5, 49.9, 50.3, 48.1]
MICE = "mouse,mass\n" + "".join(f"m{i},{mass}\n" for i, mass in enumerate(MASSES))
#: Each stops with advice.
IN_DOUBT = {
    "sums": MICE + ",402.5\n",
    "means": MICE + ",50.31\n",
    "sums alone": "mass\n" + "".join(f"{mass}\n" for mass in [*MASSES, 402.5]),
    "a count first": MICE + "n,8\nMean,50.3\n",
    "an unknown statistic": MICE + "Mean,50.3\nUpper limit,60\n",
    "mean and SD": MICE + "\n,50.3\n,3.5\n",
    "a slip of the mark": "id;mass\na;1.234\nb;2.345\nc;1,5\n",
    "no names": MICE.partition("\n")[2],
    "two headers": MICE.replace("mass\n", "mass\nAnimal,Weight\n"),
    "a short line": MICE.replace("m3,", "restart\nm3,"),
    "a long line": MICE.replace("m3,", "a,b,c\nm3,"),
    "a stray quote": MICE.replace("m3,", '"oops,1\nm3,'),
    "thousands": "id;mass\na;1.234\nb;2.500\n",
    "spaces": "body mass\n1 200\n2 300\n",
}


def saved(folder, content, name="t.csv"):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


def advice(path):
    with pytest.raises(OddpointError) as caught:
        read_table(path)
    found = re.findall(r"(\w+)=(\d+|'[^']*')", str(caught.value))
    return [{name: ast.literal_eval(value)} for name, value in found]


@pytest.mark.parametrize("case", IN_DOUBT)
def test_every_advice_reads_the_file(tmp_path, case):
    path = saved(tmp_path, IN_DOUBT[case])
    tables = [read_table(path, **options) for options in advice(path)]
    assert tables
    if case not in ("no names", "thousands", "spaces", "a slip of the mark"):
        assert tables[0]["mass"].tolist() == MASSES


@pytest.mark.parametrize("case", IN_DOUBT)
def test_every_advice_of_the_command_gets_past_the_reading(tmp_path, case):
    command = ["screen", str(saved(tmp_path, IN_DOUBT[case])), "-m", "zscore"]
    message = CliRunner().invoke(main, command).output
    pasted = re.findall(r"""--\w+ (?:"[^"]*"|'[^']*'|[^\s,]+|,)""", message)
    assert len(pasted) == len(advice(tmp_path / "t.csv"))
    for words in pasted:
        run = CliRunner().invoke(main, command + shlex.split(words.removesuffix(";")))
        assert run.exit_code != 2
        assert "Cannot read" not in run.output


@given(
    st.sampled_from(["Tray {}", "{} mg", "Plot {} b", "{} {}", "# {}", "#{}"]),
    st.sampled_from(["Tray name", "tray", "a b c"]),
    st.sampled_from(",;"),
    st.booleans(),
    st.lists(st.integers(0, 999), min_size=2, max_size=9),
)
def test_labels_with_spaces_are_never_split(tmp_path_factory, label, name, sep, first, counts):
    order = 1 if first else -1
    rows = [(name, "count"), *((label.format(i, i), str(n)) for i, n in enumerate(counts))]
    content = "".join(sep.join(row[::order]) + "\n" for row in rows)
    table = read_table(saved(tmp_path_factory.getbasetemp(), content))
    assert table.to_dict("list") == {name: [row[0] for row in rows[1:]], "count": counts}


@pytest.mark.parametrize("skip", [[2, 3], "2,3", "2-3", range(2, 4), ["2", "3"]])
def test_skip_counts_the_lines_of_the_file(tmp_path, skip):
    path = saved(tmp_path, MICE.replace("mass\n", 'mass\nJane Doe,"born\n1,2,3\n'))
    table = read_table(path, skip=skip)
    assert table["mass"].tolist() == MASSES
    assert table.attrs["source"]["skipped"] == ["lines 2-3: as asked"]


@pytest.mark.parametrize("skip", [-1, "3-2", "a", 1.5, "1-99999999999"])
def test_a_bad_skip_is_named(tmp_path, skip):
    with pytest.raises(OddpointError, match="`skip`"):
        read_table(saved(tmp_path, MICE), skip=skip)


def test_skip_reaches_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("oddpoint.files.delimited.BLOCK_BYTES", 30_011)
    path = saved(tmp_path, "x,y\n" + "".join(f"{line},1\n" for line in range(2, 30_000)))
    kept = [x for batch in read_batches(path, skip="3000-29000") for x in batch["x"]]
    assert kept == [*range(2, 3000), *range(29_001, 30_000)]


def test_skipped_lines_keep_no_text(tmp_path):
    content = "Patient: Jane Doe\n" + MICE.replace("m3", "# Jane ate\nm3") + "Mean,50\n\nAsk Jane\n"
    table = read_table(saved(tmp_path, content), text="mouse")
    assert table.attrs["source"]["skipped"] == [
        "line 1: title",
        "line 6: comment",
        "line 12: summary",
        "line 14: note",
    ]


@pytest.mark.parametrize("labels", ["ND SD", "Ann Max", "Total Total", "Total Free Total"])
def test_an_observation_is_not_taken_for_a_summary(tmp_path, labels):
    first, *last = labels.split()
    content = MICE.replace("m0", first) + "".join(f"{label},50\n" for label in last)
    assert len(read_table(saved(tmp_path, content))) == len(MASSES) + len(last)


def test_a_sheet_is_laid_out_like_text(tmp_path):
    rows = [["Jane"], ["mouse", "mass"], ["", "g"], *[["m", x] for x in MASSES], ["", 402.5]]
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for i, row in enumerate(rows):
            sheet.write_row(i, 0, row)
    table = read_table(tmp_path / "t.xlsx", **advice(tmp_path / "t.xlsx")[0])
    assert table["mass"].tolist() == MASSES
    assert table.attrs["source"]["skipped"] == [
        "line 1: title",
        "line 3: units",
        "line 12: as asked",
    ]


@pytest.mark.parametrize(
    "content",
    ["My data\nTray 1,48\nTray 2,52\n", "Tray name,n\nTray 1,48\nTray 2\nTray 3\nTray 4\n"],
)
def test_commas_between_spaces_are_not_guessed_at(tmp_path, content):
    assert advice(saved(tmp_path, content)) == [{"sep": ","}, {"sep": "space"}]


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        ("id;picks, all;m", "a;1,2,3,4;5", ["id", "picks, all", "m"]),
        ("id,picks,m", "a,1;2;3,5", ["id", "picks", "m"]),
        ("#,depth\n,cm", "1,5", ["#", "depth"]),
        ("#SampleID\tph", "a\t5", ["#SampleID", "ph"]),
        ("#north, 4\n#x,y\nx,y", "1,5", ["x", "y"]),
        ("id,cells\n,counts", "a,5", ["id", "cells"]),
        ("id,m,s", "a,1,5", ["id", "m", "s"]),
    ],
)
def test_the_names_are_found(tmp_path, header, row, names):
    table = read_table(saved(tmp_path, f"{header}\n" + f"{row}\n" * 5))
    assert (table.columns.tolist(), len(table)) == (names, 5)


def test_repeated_names_get_their_positions(tmp_path):
    table = read_table(saved(tmp_path, "a,Unit,b,Unit\n1,g,2,kg\n3,g,4,kg\n"))
    assert table.columns.tolist() == ["a", "Unit...2", "b", "Unit...4"]


def test_text_with_the_name_of_a_workbook(tmp_path):
    assert read_table(saved(tmp_path, MICE.replace(",", "\t"), "t.xls"))["mass"].tolist() == MASSES


@pytest.mark.parametrize("piece", ["ACGTAC", "ab, c\n"])
@pytest.mark.parametrize("row", ["m0", "m5"])
def test_a_cell_of_three_megabytes(tmp_path, row, piece):
    table = read_table(saved(tmp_path, MICE.replace(row, f'"{piece * 500_000}"')))
    assert table["mass"].tolist() == MASSES


def test_choices_are_not_decimals(tmp_path):
    content = 'choices,length,score\n1,"1,3",5.5\n"1,3","2,1",4.5\n"2,4",3,6.5\n'
    table = read_table(saved(tmp_path, content))
    assert table["length"].tolist() == [1.3, 2.1, 3]
    table = read_table(saved(tmp_path, re.sub(r',("\d,\d"|3|length),', ",", content)))
    assert table["choices"].tolist() == ["1", "1,3", "2,4"]
