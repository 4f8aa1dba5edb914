"""The cells of an Excel or OpenDocument workbook, as a reader sees them on each sheet."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from oddpoint.files.request import MAX_BYTES, Unreadable, check_size

#: The memory that a cell takes while it is read, even an empty one.
_CELL_BYTES = 40
_DECLARED_CORNER = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
#: A cell of an xlsx sheet that has content, and not only a format.
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*? r="([A-Z]+)(\d+)"[^>]*(?<!/)>(?!</)')
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


class ErrorCell(str):
    """A formula's error, such as #N/A or #DIV/0!."""


class Workbook:
    """The ``names`` of all sheets, those that are ``shown``, and the cells of each."""

    def __init__(self, path: Path) -> None:
        self._path, self._members = path, []
        check_size(path.stat().st_size)
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
                self._members = archive.namelist()
        with path.open("rb") as file:
            self._book = CalamineWorkbook.from_filelike(file)
        self.names = self._book.sheet_names
        self.shown = [
            sheet.name
            for sheet in self._book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]

    def grid(self, name: str) -> list[list[Any]]:
        """A sheet's rows from A1 on. A merged cell stands in each of its rows that is in use."""
        if "xl/workbook.xml" in self._members:
            self._check_xlsx(name)
        is_ods = "content.xml" in self._members
        sheet = self._book.get_sheet_by_name(name, load_merged_cells=not is_ods)
        if sheet.end:
            _check_extent(name, sheet.end[0] + 1, sheet.end[1] + 1)
        grid: list[list[Any]] = [
            [ErrorCell(cell.value) if type(cell) is CellError else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True)
        ]
        if is_ods:
            merged = list(self._merged_in_ods(name))
        else:
            merged = [(top, last, left) for (top, left), (last, _) in sheet.merged_cell_ranges]
        for top, last, column in merged:
            for row in grid[top + 1 : last + 1]:
                if column < len(row) and any(cell != "" for cell in row):
                    row[column] = grid[top][column]
        return grid

    def _check_xlsx(self, name: str) -> None:
        """Measure a sheet before it is loaded, which sets aside memory for every empty cell."""
        with zipfile.ZipFile(self._path) as archive, archive.open(_part(archive, name)) as part:
            start = part.read(4096)
            # The declared range takes in cells with only a format, so it can only clear a sheet.
            corner = _DECLARED_CORNER.search(start)
            if corner and _fits(int(corner[2]), _column_number(corner[1])):
                return
            rows, letters = 0, {b"A"}
            for cell in _FILLED_CELL.finditer(start + part.read()):
                rows = max(rows, int(cell[2]))
                letters.add(cell[1])
        _check_extent(name, rows, max(map(_column_number, letters)))

    def _merged_in_ods(self, name: str) -> Iterator[tuple[int, int, int]]:
        """The first row, last row and column of each merged cell, which calamine does not give."""
        with zipfile.ZipFile(self._path) as archive:
            content = archive.read("content.xml")
        if not re.search(rb'number-rows-spanned="(?!1")', content):
            return
        tables = ElementTree.fromstring(content).iter(f"{_ODS}table")
        top = 0
        for row in next(t for t in tables if t.get(f"{_ODS}name") == name).iter(f"{_ODS}table-row"):
            column = 0
            for cell in row:
                if (rows := int(cell.get(f"{_ODS}number-rows-spanned", 1))) > 1:
                    yield top, top + rows - 1, column
                column += int(cell.get(f"{_ODS}number-columns-repeated", 1))
            top += int(row.get(f"{_ODS}number-rows-repeated", 1))


def _part(archive: zipfile.ZipFile, name: str) -> str:
    """The member of an xlsx archive that holds a sheet."""
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == name)
    key = next(value for attribute, value in sheet.items() if attribute.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    ending = "/".join(PurePosixPath(target.lower().lstrip("/")).parts[-2:])
    return next(member for member in archive.namelist() if member.lower().endswith(ending))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * int(26**i) for i, letter in enumerate(letters[::-1]))


def _fits(rows: int, columns: int) -> bool:
    return rows * columns * _CELL_BYTES <= MAX_BYTES


def _check_extent(name: str, rows: int, columns: int) -> None:
    if not _fits(rows, columns):
        raise Unreadable(
            f"the values on sheet {name!r} reach row {rows:,} and column {columns:,}, which is "
            f"past the limit of {MAX_BYTES // _CELL_BYTES:,} cells. Clear any stray cell far from "
            "the table, choose another `sheet`, or save the table as CSV."
        )
