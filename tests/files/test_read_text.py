import gzip
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from oddpoint import OddpointError
from oddpoint.files import read_table

CLEAN = "site,depth,mass\nZürich,-1.5,1200\nGenève,2.25,NA\nSion,0.125,980\n"
EXPECTED = pd.DataFrame(
    {
        "site": ["Zürich", "Genève", "Sion"],
        "depth": [-1.5, 2.25, 0.125],
        "mass": pd.array([1200, None, 980], "Int64"),
    },
    index=pd.RangeIndex(1, 4),
)
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
VARIANTS = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN[:-1],
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "padded": CLEAN.replace(",", " , "),
    "decimal commas": GERMAN,
    "points for thousands": GERMAN.replace("1200", "1.200"),
    "commas for thousands": CLEAN.replace("1200", '"1,200"'),
    "spaces for thousands": GERMAN.replace("1200", "1\u202f200"),
    "unicode minus": CLEAN.replace("-", "−"),
    "decomposed": CLEAN.replace("ü", "u\u0308"),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Survey, spring\n\n" + CLEAN,
    "settings": "Year,2024\nDevice,A 7\n" + CLEAN,
    "units": CLEAN.replace("mass\n", "mass\n,m,mg/L\n"),
    "no units": CLEAN.replace("mass\n", "mass\n,-,-\n"),
    "units in brackets": CLEAN.replace("mass\n", "mass\n(name),[fathoms],(grains)\n"),
    "rule": CLEAN.replace("mass\n", "mass\n----------\n") + "==========\n",
    "aligned with rules": CLEAN.replace("mass\n", "mass\n---,---,---\n").replace(",", "  "),
    "names in a comment": "# Free to use\n# " + CLEAN.replace(",", " "),
    "long preamble": "# a, b; c\n" * 500 + CLEAN,
    "comment as wide as a row": CLEAN.replace("Sion", "# then, at noon, rain\nSion"),
    "qualtrics": CLEAN.replace(
        "mass\n",
        'mass\nWhere?,"How\ndeep?",Mass\n' + ",".join(['"{""ImportId"":""Q""}"'] * 3) + "\n",
    ),
    "toa5": '"TOA5","Hill","CR1000","1","Std.32","CPU:a.CR1","9","Min"\n'
    + CLEAN.replace("mass\n", 'mass\n"TS","Volts",""\n"","Avg","Tot"\n').replace("NA", '"NAN"'),
    "rdb": "# Gauge\n#\n" + CLEAN.replace("mass\n", "mass\n5s,14n,14n\n").replace(",", "\t"),
    "summaries": CLEAN + "Average,0.29,1090\nSEM,1.1,110\nn,3,2\n",
    "summaries apart": CLEAN + ",,\nMean (g):,0.29,1090\nSD,1.1,110\n\nWeighed by hand\n",
    "group names": ",Measured,\n" + CLEAN,
    "comment": "# site,depth,mass are metric\n" + CLEAN.replace("Sion", "# checked\nSion"),
    "notes": CLEAN + "\nSource: Smith, 2020\nAll metric\n",
    "padded note": CLEAN + ",,\nUnits: metric,,\n",
    "empty rows": CLEAN.replace("Sion", ",,\n \n\nSion") + ",,\n",
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "one trailing separator": CLEAN.replace("1200", "1200,"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines()),
    **{f"missing as {na}": CLEAN.replace("NA", na) for na in ["", "n/a", "-", ".", "NAN", "None"]},
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_variant_gives_the_clean_table(read, variant):
    assert_frame_equal(read(VARIANTS[variant]), EXPECTED)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("label", ["é", "€", "°C µm", "ÄÖÜ ßß±½", "São ’", "–"])
def test_short_western_files_keep_their_letters(read, label, encoding):
    assert read(f"a,x\n{label},1\nb,2\n".encode(encoding))["a"][1] == label


def test_gzip_and_a_named_encoding(read):
    assert_frame_equal(read(gzip.compress(CLEAN.encode()), "t.CSV.gz"), EXPECTED)
    assert read("a,x\nŁódź,1\n".encode("cp1250"), encoding="cp1250")["a"][1] == "Łódź"


@pytest.mark.parametrize(
    "name", ["write_csv.csv", "write_csv2.csv", "write_table.txt", "write_table.tsv"]
)
def test_files_that_r_wrote(name):
    frame = read_table(Path(__file__).parent / "data" / name)
    assert frame.index.tolist() == ["a", "b", "c", "d"]
    assert frame["code"].fillna("?").tolist() == ["007", "NA", "?", 'Zürich "old"']
    assert frame["count"].tolist() == [3, pd.NA, 8, 1]
    assert frame["ok"].tolist() == [True, pd.NA, False, True]
    np.testing.assert_array_equal(frame["mass"], [0.1, 2.25, np.nan, -np.inf])


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("x\n1,5\n2,25\n", {}, [1.5, 2.25]),
        ("x\n1,5\n2\n3\n4\n", {}, [1.5, 2, 3, 4]),
        ("My data\n\nx\n1\n2\n", {}, [1, 2]),
        ("x\n1\n2\n\nMeasured by hand\n", {}, [1, 2]),
        ("x,y\n007,1\n7,2\n", {}, ["007", "7"]),
        ("x,y\n0x1A,1\n7,2\n", {}, ["0x1A", "7"]),
        ("x,y\n01.02.2024,1\n02.02.2024,2\n", {}, ["01.02.2024", "02.02.2024"]),
        ("x,y\n123456789012345678901,1\n7,2\n", {}, ["123456789012345678901", "7"]),
        ("x,y\n9007199254740993,1\n+7,2\n", {}, [9007199254740993, 7]),
        ("x,y\n<0.1,1\n12..3,2\n4.5,3\n", {}, ["<0.1", "12..3", "4.5"]),
        ('x,y\n5" nail,1\n"two\nlines",2\n', {}, ['5" nail', "two\nlines"]),
        ("x;y\n1.234;1\n2.500;2\n", {"decimal": ","}, [1234, 2500]),
        ("x;y\n1.234;1\n2.500;2\n", {"decimal": "."}, [1.234, 2.5]),
        ("x,y\n-999.0,1\n2,2\n", {"na": [-999]}, [np.nan, 2]),
        ("x,2001,2002\na,5,3\nb,4,1\n", {}, ["a", "b"]),
        ("x,y\na,1\nb,2\nTotal,3\n", {"skip": 0}, ["a", "b", "Total"]),
        ("x,y\n", {}, []),
        ("g,x\na,#DIV/0!\nb,1.5\nc,2\n", {}, [np.nan, 1.5, 2]),
        ("g,x\na,Undetermined\nb,1.5\nc,2\n", {"na": "Undetermined"}, [np.nan, 1.5, 2]),
        ('"x","y"\n"NA",1\n"NA",2\n', {}, ["NA", "NA"]),
        ("x,y\na,1\n\nNew York,\n", {}, ["a", "New York"]),
        ("x,y,z\nA,1,\n\nh,p,q\n" + "C,5,6\n" * 4, {}, [*"AhCCCC"]),
        ("```csv\nx\n1\n2\n```\n", {}, [1, 2]),
    ],
)
def test_values(read, content, options, expected):
    np.testing.assert_equal(read(content, **options)["x"].tolist(), expected)


def test_labels_stay_apart_and_sort_as_numbers(read):
    frame = read("Plot,year,x\n1.10,10,1\n1.1,9,2\n10,9,3\n2,9,4\n", text=[" plot", "YEAR"])
    assert frame["Plot"].sort_values().tolist() == ["1.1", "1.10", "2", "10"]
    assert frame["year"].tolist() == [10, 9, 9, 9]


def test_labels_that_look_alike_stay_apart(read):
    assert read("g,x\nNorth,1\nnorth,2\n", text="g")["g"].nunique() == 2


def test_the_source_says_what_was_used_and_skipped(read):
    frame = read("Survey\nx;y\n<0,1;1\n;\n0,5;2\n0,7;3\n\nBy hand\n")
    source = frame.attrs["source"]
    assert (source["sep"], source["header"], frame.attrs["decimal"]) == (";", 2, ",")
    assert (source["skipped"], source["empty_rows"]) == (["line 1: title", "line 8: note"], 1)


def test_header_settles_a_first_row_of_numbers(read):
    assert read("1,2.5\n3,4\n", header=0).to_dict("list") == {"V1": [1, 3], "V2": [2.5, 4]}
    assert read("1,2.5\n3,4\n", header=1).to_dict("list") == {"1": [3], "2.5": [4]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("\n \n", "empty"),
        ("a,1.5\nb,2\nc,4\n", "line 1 .* `header`"),
        ("g,,x\nA,a,dry\nB,b,2\nC,c,3\nD,d,4\n", "lines 1 and 2"),
        ("x\n1,234\n2,500\n", "`decimal`"),
        ('x, y\n1, "a\n2, b\n', "quote .* line 2"),
        ("x,y,z\n1,2,3\n4,5\n6,7,8\n", "line 3 has 2 fields"),
        ("x,y\n1,2\n4,5,5\n6,7\n", "line 3 has 3 fields"),
        ("x,y\n1,5,2\n2,5,3\n", "line 2 has 3 fields"),
        ("x,y,z\n1,2,3\n4,5,6\n7,8", "line 4 has 2 fields"),
        ('x,y\n1,"a\n2,b\n3,c\n', "quote .* line 2"),
        ('x,y\n1,a\n2,"\n3,"\n4,c\n', "quote .* line 3"),
        ("x;y\n1.234;1\n2.500;2\n", "'1.234' in column 'x', row 1.*`decimal`"),
        ('x,y\n"1,234",1\n5,2\n', "'1,234'.*`decimal`"),
        ("x\ty\n1.234\t1\n987\t2\n", "`decimal`"),
        ("<!DOCTYPE html><p>Sign in</p>", "HTML"),
        (b"PK\x03\x04rest", "xlsx"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged"),
        pytest.param(",".join(["a"] * 120_000), "120,000 columns", id="wide"),
    ],
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(OddpointError, match=message):
        read(content)


@pytest.mark.parametrize(
    "options", [{"sep": ";;"}, {"decimal": "x"}, {"encoding": "x"}, {"header": -1}, {"sheet": 1}]
)
def test_a_bad_option_is_named(read, options):
    with pytest.raises(OddpointError, match=f"`{next(iter(options))}`"):
        read(CLEAN, **options)


def test_the_size_limit_counts_decompressed_bytes(read, monkeypatch):
    monkeypatch.setattr("oddpoint.files.request.MAX_BYTES", 1000)
    with pytest.raises(OddpointError, match="limit"):
        read(gzip.compress(b"x\n" + b"1\n" * 1000), "t.csv.gz")


@given(
    st.lists(
        st.from_regex(r"-?[0-9]{1,20}\.[0-9]{4,25}(e-?[0-9]{1,2})?", fullmatch=True), min_size=1
    )
)
def test_numbers_are_correctly_rounded(tmp_path_factory, numbers):
    path = tmp_path_factory.getbasetemp() / "rounded.csv"
    for mark in ".,":
        path.write_text("g;x\n" + "".join(f"a;{n.replace('.', mark)}\n" for n in numbers))
        assert read_table(path)["x"].tolist() == list(map(float, numbers))


@pytest.mark.parametrize("names", [["mass\n(g)", "id"], ["id", "mass\n(g)"]])
def test_a_name_may_run_over_two_lines(tmp_path, names):
    header = ",".join(f'"{name}"' for name in names)
    (tmp_path / "t.csv").write_bytes(f"{header}\n1,2\n3,4\n5,6\n".encode())
    table = read_table(tmp_path / "t.csv")
    assert table.to_dict("list") == {names[0]: [1, 3, 5], names[1]: [2, 4, 6]}
