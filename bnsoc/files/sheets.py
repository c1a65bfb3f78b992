"""The cells of a workbook, as text."""

import io
import warnings
import zipfile
from pathlib import Path
from typing import Any

from bnsoc.core.errors import BnsocError, Place, TooLargeError
from bnsoc.files.disk import MEGABYTE, label, read_bytes

MOST_MEGABYTES = 64
MOST_UNPACKED_MEGABYTES = 256
MOST_CELLS = 10_000_000


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """A formula gives the value that the spreadsheet last saved for it."""
    import openpyxl

    data, place = read_bytes(path, MOST_MEGABYTES), Place(label(path))
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_MEGABYTES * MEGABYTE:
                raise TooLargeError(f"the workbook unpacks to over the limit of {MOST_UNPACKED_MEGABYTES} MB", place)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            return _cells(openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True), place)
    except BnsocError:
        raise
    except Exception as error:  # a damaged archive can make openpyxl raise almost anything
        cause = "it declares XML entities" if "Entities" in repr(error) + repr(error.__cause__) else str(error)[:100]
        raise BnsocError(f"cannot read this as an .xlsx workbook ({cause}): save it as one again", place) from None


def _cells(book: Any, place: Place) -> dict[str, list[list[str]]]:
    sheets, cells = {}, 0
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the stated size may be wrong, and would then cut the sheet short
        rows = []
        for row in sheet.iter_rows(values_only=True):
            cells += len(row) + 1
            if cells > MOST_CELLS:
                raise TooLargeError(f"the workbook has over {MOST_CELLS:,} cells, which is the limit", place)
            texts = [_text(value) for value in row]
            while texts and not texts[-1]:
                texts.pop()
            rows.append(texts)
        sheets[sheet.title] = rows
    if not sheets:
        raise BnsocError("the workbook has no sheets", place)
    return sheets


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).strip()
