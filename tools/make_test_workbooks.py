"""Writes merged.xls and merged.ods. Run it in tests/files/data, with xlwt and odfpy installed."""

import xlwt
from odf import opendocument, table, text

VALUES = [1.5, 2.5, 3.5, 4.5]
GROUPS = {0: "a", 2: "b"}

book = xlwt.Workbook()
sheet = book.add_sheet("data")
sheet.write(0, 0, "g")
sheet.write(0, 1, "x")
for i, value in enumerate(VALUES):
    if i in GROUPS:
        sheet.write_merge(i + 1, i + 2, 0, 0, GROUPS[i])
    sheet.write(i + 1, 1, value)
book.save("merged.xls")


def word(content, **spans):
    cell = table.TableCell(valuetype="string", **spans)
    cell.addElement(text.P(text=content))
    return cell


rows = [[word("g"), word("x")]]
for i, value in enumerate(VALUES):
    group = word(GROUPS[i], numberrowsspanned=2) if i in GROUPS else table.CoveredTableCell()
    rows.append([group, table.TableCell(valuetype="float", value=value)])
sheet = table.Table(name="data")
for cells in rows:
    sheet.addElement(row := table.TableRow())
    for cell in cells:
        row.addElement(cell)
document = opendocument.OpenDocumentSpreadsheet()
document.spreadsheet.addElement(sheet)
document.save("merged.ods")
