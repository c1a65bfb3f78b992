"""The cells of a workbook, as text."""

import io
import re
import warnings
import zipfile
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path
from typing import Any

from bnsoc.core.errors import BnsocError, Place, TooLargeError, at
from bnsoc.core.names import match
from bnsoc.files.disk import MEGABYTE, label, read_bytes

MAX_MEGABYTES = 64
MAX_UNPACKED_MEGABYTES = 256
MAX_CELLS = 10_000_000
_UNSAVED = re.compile(rb'<c (?![^<>]*t="str")[^<>]*+><f[^<>]*+>[^<]*+</f>(?:<v ?/>|<v></v>)?</c>')
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]{1,3})(\d{1,7}):\1(\d{1,7})"')


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """A formula gives the value that the spreadsheet last saved for it."""
    return _read(path, lambda sheets: sheets)


def read_shown_sheets(path: Path, name: str | None) -> dict[str, list[list[str]]]:
    """The sheet of that name or, without one, those that are not hidden."""

    def chosen(sheets: list[Any]) -> list[Any]:
        if name is None:
            return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        titles = {sheet.title: sheet for sheet in sheets}
        with at(Place(label(path))):
            return [titles[match(name, titles, "a sheet of this workbook")]]

    return _read(path, chosen)


def _read(path: Path, chosen: Callable[[list[Any]], list[Any]]) -> dict[str, list[list[str]]]:
    import openpyxl

    data, place = read_bytes(path, MAX_MEGABYTES), Place(label(path))
    if path.suffix.lower() in (".xls", ".ods") and b"xl/workbook" not in data:
        raise BnsocError(f"bnsoc does not read {path.suffix.lower()} workbooks: save it as .xlsx", place)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive, warnings.catch_warnings():
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_MEGABYTES * MEGABYTE:
                raise TooLargeError(f"the workbook unpacks to over the limit of {MAX_UNPACKED_MEGABYTES} MB", place)
            parts = (name for name in archive.namelist() if "worksheets/" in name)
            # A program that saves a workbook leaves its formulas without values, which would read as blanks.
            unsaved = any(b"</f>" in (xml := archive.read(name)) and _UNSAVED.search(xml) for name in parts)
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=not unsaved)
            return _cells(chosen(book.worksheets), archive, place)
    except BnsocError:
        raise
    except Exception as error:  # a damaged archive can make openpyxl raise almost anything
        cause = "it declares XML entities" if "Entities" in repr(error) + repr(error.__cause__) else str(error)[:100]
        raise BnsocError(f"cannot read this as an .xlsx workbook ({cause}): save it as one again", place) from None


def _cells(worksheets: list[Any], archive: zipfile.ZipFile, place: Place) -> dict[str, list[list[str]]]:
    from openpyxl.utils import column_index_from_string

    sheets: dict[str, list[list[str]]] = {}
    cells = 0

    def count(more: int) -> None:
        nonlocal cells
        cells += more
        if cells > MAX_CELLS:
            raise TooLargeError(f"the workbook has over {MAX_CELLS:,} cells, which is the limit", place)

    for sheet in worksheets:
        sheet.reset_dimensions()  # the stated size may be wrong, and would then cut the sheet short
        rows = sheets[sheet.title] = []
        for row in sheet.iter_rows():
            count(len(row) + 1)
            rows.append([_text(cell) for cell in row])
        # Cells merged down a column show one value for all their rows. Read-only sheets do not list them.
        for letters, first, last in _MERGED.findall(archive.read(sheet._worksheet_path)):
            column, merged = column_index_from_string(letters.decode()), rows[int(first) - 1 : int(last)]
            count(len(merged) * column)
            for texts in merged:
                texts += [""] * (column - len(texts))
                texts[column - 1] = merged[0][column - 1]
        for texts in rows:
            while texts and not texts[-1]:
                texts.pop()
    if not sheets:
        raise BnsocError("the workbook has no sheets", place)
    return sheets


def _text(cell: Any) -> str:
    if cell.data_type == "f":
        return "<a formula with no saved value: open the workbook and save it>"
    value = cell.value
    if type(value) in (int, float) and "%" in (style := cell.number_format):
        # A per cent sign in quotes or after a backslash is only shown; any other also multiplies by 100.
        scale = 100 if "%" in re.sub(r'"[^"]*"|\\.', "", style) else 1
        return f"{(Decimal(repr(value)) * scale).normalize():f}%"
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
