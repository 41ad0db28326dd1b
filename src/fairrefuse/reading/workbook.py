"""The sheets of a workbook, as its user sees them."""

import io
import re
import zipfile

import pandas as pd

from fairrefuse.base import limits
from fairrefuse.cohort.account import Account

_CELL = re.compile(rb'<(?:\w+:)?c\b[^>]*?\br="([A-Z]+)([0-9]+)"[^>]*(?<!/)>')
# A reader fills the whole rectangle of a sheet, however few of its cells hold anything.
_FREE_CELLS, _MOST_EMPTY_A_CELL = 1_000_000, 100


def read_sheets(content: bytes, where: str, account: Account) -> dict[str, pd.DataFrame]:
    """Each visible sheet that holds anything, by name, with every row as data."""
    from python_calamine import SheetVisibleEnum

    data = io.BytesIO(content)
    if zipfile.is_zipfile(data):
        archive = zipfile.ZipFile(data)
        limits.check_expansion(len(content), sum(member.file_size for member in archive.infolist()), where)
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _refuse_stray_cells(archive.read(name), where)
    data.seek(0)
    with pd.ExcelFile(data, engine="calamine") as file:
        shown = {
            sheet.name for sheet in file.book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        }
        names = [name for name in file.sheet_names if name in shown] or file.sheet_names
        account.set_aside("sheet", len(file.sheet_names) - len(names), "hidden")
        sheets = {
            name: pd.read_excel(file, name, header=None, dtype=object, na_filter=False) for name in names
        }
        return {
            str(name): _with_one_header(
                sheet, file.book.get_sheet_by_name(name).merged_cell_ranges or [], account
            )
            for name, sheet in sheets.items()
            if not sheet.empty
        }


def _refuse_stray_cells(sheet: bytes, where: str) -> None:
    cells = _CELL.findall(sheet)
    if not cells:
        return
    lowest, rightmost = cells[-1], max(cells, key=lambda cell: (len(cell[0]), cell[0]))
    rows = int(lowest[1])
    columns = sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(rightmost[0])))
    if rows * columns > max(_FREE_CELLS, _MOST_EMPTY_A_CELL * len(cells)):
        stray = lowest if rows > len(cells) else rightmost
        raise limits.LimitError(
            f"{where} has a stray cell at {b''.join(stray).decode()}, far from the table. "
            "Delete it: Ctrl+End goes there."
        )


def _with_one_header(sheet: pd.DataFrame, merged: list, account: Account) -> pd.DataFrame:
    """`Sleep` merged above `mean` and `sd` gives `Sleep mean` and `Sleep sd`. A title stays."""
    spans = [
        (top, left, right) for (top, left), (_, right) in merged if right > left and top + 1 < len(sheet)
    ]
    for row in sorted({top for top, _, _ in spans}):
        upper, lower = sheet.iloc[row].tolist(), sheet.iloc[row + 1].tolist()
        is_title = sum(cell != "" for cell in upper) == 1 and all(cell != "" for cell in lower)
        if is_title or not all(isinstance(cell, str) for cell in lower):
            continue
        for top, left, right in spans:
            if top == row:
                upper[left : right + 1] = [upper[left]] * len(upper[left : right + 1])
        sheet.iloc[row] = ""
        sheet.iloc[row + 1] = [f"{above} {below}".strip() for above, below in zip(upper, lower, strict=True)]
        account.use("row", 1, "joined to the header below it")
    return sheet
