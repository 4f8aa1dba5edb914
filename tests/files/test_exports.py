"""Exports of instruments and spreadsheets, imitated, which need no options."""

import pytest

from oddpoint import OddpointError
from oddpoint.files import read_batches, read_table

VALUES = [46.4, 54.7, 46.2, 55.4, 51.5, 49.9, 50.3, 48.1]
HOBO = '"Plot Title: 1"\n"#","x","Host (LGR S/N: 1)","End Of File (LGR S/N: 1)"'
#: By file name: the lines above the data, each row, and the lines below.
EXPORTS = {
    "usgs.rdb": ("# Provisional\nsite\tx\n15s\t14n", "01646500\t{x}", ""),
    "hobo.csv": (HOBO, "{i},{x}", ""),
    "wells.txt": ("Plate:\tPlate1\t1.3\tKinetic\nTime\tx\tA1\tA2", "0:0{i}\t{x}\t1.5\t2.5", ""),
    "erddap.csv": ("time,lat,x\nUTC,degrees_north,degree_C", "2024-05-0{i},41.5,{x}", ""),
    "qpcr.csv": ("Well,Sample,x", "A{i},S{i},{x}", ",,\nAnalysis Type,Singleplex,\nLevel,95.0,\n"),
    "letters.csv": ("Soil,spring,,\nplot,x,d,h", "{i},{x},{x},{x}", ""),
    "gorilla.csv": ("Event,x,ok", "{i},{x},1", "END OF FILE,,\n"),
    "german.csv": ("Probe;x", "P{i};{x}", "Mittelwert;50.3\nStandardabweichung;3.5\n"),
    "overall.csv": ("site,x", "N{i},{x}", "Overall mean,50.3\n"),
    "answers.csv": ("id,x,remark", '{i},{x},"Either 1, 2,\n3, 4, or more"', ""),
}


def saved(folder, name, above, row, below):
    rows = "".join(row.format(i=i, x=x) + "\n" for i, x in enumerate(VALUES, start=1))
    (folder / name).write_text(f"{above}\n{rows}{below}", encoding="utf-8")
    return folder / name


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_values(tmp_path, name):
    path = saved(tmp_path, name, *EXPORTS[name])
    assert read_table(path)["x"].tolist() == VALUES
    assert next(read_batches(path))["x"].tolist() == VALUES


@pytest.mark.parametrize("first", [",Undetermined,Undetermined", "NTC,ND,ND", "2024-01-01,M,M"])
def test_a_first_row_without_readings_is_a_row(tmp_path, first):
    table = read_table(saved(tmp_path, "t.csv", f"sample,x,y\n{first}", "s{i},{x},{i}", ""))
    assert len(table) == len(VALUES) + 1


def test_an_observation_is_not_dropped_as_units(tmp_path):
    table = read_table(saved(tmp_path, "t.csv", "date,x\n2024-01-01,M", "2024-02-0{i},{x}", ""))
    assert table["x"].tolist() == ["M", *map(str, VALUES)]


@pytest.mark.parametrize("gap", ["#WERT!", "#VALEUR!", "#¡DIV/0!", ".a"])
def test_a_program_s_error_is_missing_in_any_language(tmp_path, gap):
    table = read_table(saved(tmp_path, "t.csv", "id;x", "{i};{x}", f"9;{gap}\n"))
    assert table["x"].isna().tolist() == [False] * len(VALUES) + [True]


def test_a_row_of_sums_is_noticed_under_any_label(tmp_path):
    path = saved(tmp_path, "t.csv", "site,x", "N{i},{x}", "All sites,402.5\n")
    with pytest.raises(OddpointError, match="skip=10"):
        read_table(path)


def test_a_plate_below_settings_has_numbers_for_names(tmp_path):
    above = "Wavelength,450,nm\n\n<>,1,2,3,4,5,6"
    table = read_table(saved(tmp_path, "t.csv", above, "R{i}" + ",{x}" * 6, ""))
    assert table["6"].tolist() == VALUES
