"""Tables as people save them: CSV with any usual separator, or a workbook, with or without a title above.

A table comes back as a DataFrame of categorical text. Its index has the row numbers and `attrs["file"]` its name.
"""

import csv
import io
import itertools
import re
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from bnsoc.bayes.cases import place_of_row
from bnsoc.core.arrays import Floats, Ints
from bnsoc.core.errors import BnsocError, Place, at
from bnsoc.core.names import advice, fold, listing
from bnsoc.core.numbers import as_number
from bnsoc.files.disk import decode, label, read_bytes
from bnsoc.files.sheets import read_sheets

MOST_MEGABYTES = 2048
HEADER_WITHIN = 50
SEPARATORS = ",;\t| "
Rows = Sequence[Sequence[str]]

_TOTALS = ("total", "totals", "grand total", "sum")


class _Header(NamedTuple):
    known: int
    filled: int
    row: int


def read_table(path: Path, expected: Collection[str] = ()) -> pd.DataFrame:
    """The header is the row that has most of the `expected` names or, failing that, the first of full width."""
    wanted = {fold(name) for name in expected}
    if is_workbook(path):
        sheets = read_sheets(path)
        headers = {name: _header(rows, wanted) for name, rows in sheets.items()}
        sheet = max(headers, key=lambda name: (headers[name][:2], len(sheets[name])))
        rivals = [name for name in headers if headers[name][:2] == headers[sheet][:2] and headers[name].known]
        if len(rivals) > 1:
            raise BnsocError(f"the sheets {listing(rivals)} all look like the table: keep one", Place(label(path)))
        top, file = headers[sheet].row, f"{label(path)}[{sheet}]"
        names, *columns = _columns(sheets[sheet][top:] or [[]])
        frame = _frame(names, columns, np.arange(top + 2, len(sheets[sheet]) + 1), file)
    else:
        frame = _read_csv(path, wanted)
    if frame.columns.empty:
        raise BnsocError("the file holds no table", Place(label(path)))
    _refuse_totals(frame)
    return frame


def read_grid(path: Path) -> Rows:
    """All the cells of a small table that need not have a header."""
    if is_workbook(path):
        return max(read_sheets(path).values(), key=lambda rows: sum(map(len, rows)))
    text = decode(read_bytes(path, MOST_MEGABYTES // 8), path)
    last = text.strip().splitlines()[-1]
    return _split(text, next((separator for separator in ";\t,|" if separator in last), " "), None, path)


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm", ".xls", ".ods")


def _header(rows: Rows, wanted: Collection[str]) -> _Header:
    candidates = [[fold(cell) for cell in row if cell.strip()] for row in rows[:HEADER_WITHIN]]
    headers = [_Header(len(set(cells).intersection(wanted)), len(cells), row) for row, cells in enumerate(candidates)]
    return max(headers, key=lambda header: header[:2], default=_Header(0, 0, 0))


def _columns(rows: Rows) -> list[Any]:
    width = max(map(len, rows))
    cells = [[*row, *[""] * (width - len(row))] for row in rows]
    return [cells[0], *(pa.array([row[column] for row in cells[1:]], pa.string()) for column in range(width))]


def _split(text: str, separator: str, most: int | None, path: Path) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    try:
        return list(itertools.islice(reader, most))
    except csv.Error as error:
        raise BnsocError(
            f"cannot read this row; is a quote left open? ({error})", Place(label(path), reader.line_num)
        ) from None


def _read_csv(path: Path, wanted: Collection[str]) -> pd.DataFrame:
    data, file = read_bytes(path, MOST_MEGABYTES), label(path)
    opening = decode(data, path)[: 2**20]
    tops = {separator: _split(opening, separator, HEADER_WITHIN, path) for separator in SEPARATORS[:-1]}
    if all(len(row) < 2 for rows in tops.values() for row in rows) and _header(tops[","], wanted).known == 0:
        tops[" "] = _split(opening, " ", HEADER_WITHIN, path)
    headers = {separator: _header(rows, wanted) for separator, rows in tops.items()}
    separator = max(headers, key=lambda one: headers[one][:2])
    if separator == " " and not headers[" "].known:
        separator = ","
    top = headers[separator].row
    names = tops[separator][top] if tops[separator] else []
    if not names:
        return pd.DataFrame()
    skipped: list[Any] = []

    def note(row: Any) -> str:
        skipped.append(row)
        return "skip" if row.number <= top or not row.text.strip(SEPARATORS + '"') else "error"

    keys = [str(column) for column in range(len(names))]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=note
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string())),
        )
    except pa.ArrowInvalid as error:
        if not skipped or "columns" not in str(error):
            raise BnsocError(f"cannot read this as a table: {str(error)[:200]}", Place(file)) from None
        row = skipped[-1]
        hint = ". Put a cell that holds the separator in quotes" if row.actual_columns > len(names) else ""
        message = f"this row has {row.actual_columns} cells and the header has {len(names)}: {row.text[:70]!r}{hint}"
        raise BnsocError(message, Place(file, row.number)) from None
    numbers = np.delete(np.arange(1, len(table) + len(skipped) + 1), [row.number - 1 for row in skipped])
    if data.count(b'"') % 2 and re.search("[\r\n]", table.column(len(keys) - 1)[-1].as_py()):
        raise BnsocError("a quote opens in this row and never closes", Place(file, int(numbers[-1])))
    first = int(np.searchsorted(numbers, top + 2))
    return _frame(names, table.slice(first).columns, numbers[first:], file)


def _text(column: Any) -> pd.Categorical:
    """Trim and normalise each distinct value once."""
    encoded = pc.dictionary_encode(column)
    encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
    values = pc.utf8_normalize(pc.utf8_trim_whitespace(encoded.dictionary), "NFC")
    if pc.any(pc.match_substring_regex(values, "^[\"']")).as_py():
        values = pc.replace_substring_regex(values, '^"(.*)"$', r"\1")  # quoted after a separator and a space
        values = pc.replace_substring_regex(values, "^'([-=+@])", r"\1")  # guarded against being read as a formula
    codes = encoded.indices.to_numpy()
    if not values.equals(encoded.dictionary) or pc.any(pc.equal(values, "")).as_py():
        cleaned = pc.dictionary_encode(pc.if_else(pc.equal(values, ""), None, values))
        codes, values = cleaned.indices.fill_null(-1).to_numpy().take(codes), cleaned.dictionary
    return pd.Categorical.from_codes(codes, pd.Index(values.to_pandas()), validate=False)


def _frame(names: Sequence[str], columns: Sequence[Any], numbers: Ints, file: str) -> pd.DataFrame:
    kept: dict[str, pd.Categorical] = {}
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        texts = list(pool.map(_text, columns))
    for position, (written, values) in enumerate(zip(names, texts, strict=True), 1):
        name = re.sub("^'(?=[-=+@])", "", written.strip())
        if name in kept:
            raise BnsocError(f"two columns are named {name!r}", Place(file))
        if name or len(values.categories):
            kept[name or f"column {position}"] = values
    frame = pd.DataFrame(kept, index=numbers, copy=False)
    filled = np.any([values.codes >= 0 for values in kept.values()], axis=0)
    frame = frame if filled.all() or not kept else frame[filled]
    frame.attrs["file"] = file
    return frame


def _refuse_totals(frame: pd.DataFrame) -> None:
    for position in range(len(frame))[-1:]:
        last = frame.iloc[position:].dropna(axis=1)
        name, value = last.columns[0], last.iloc[0, 0]
        if fold(value).rstrip(":") in _TOTALS and (frame[name] == value).sum() == 1 and frame[name].count() > 1:
            raise BnsocError(
                f"this row looks like totals ({value!r}), not data: remove it", place_of_row(frame, position)
            )


def column_named(frame: pd.DataFrame, *spellings: str) -> str | None:
    for spelling in spellings:
        alike = [name for name in frame.columns if fold(name) == fold(spelling)]
        if len(alike) > 1:
            raise BnsocError(f"two columns are named {spelling!r}", Place(frame.attrs.get("file", "the table")))
        if alike:
            return alike[0]
    return None


def required_column(frame: pd.DataFrame, *spellings: str) -> str:
    name = column_named(frame, *spellings)
    if name is None:
        message = f"the header has no column {spellings[0]!r}{advice(spellings[0], list(map(str, frame.columns)))}"
        raise BnsocError(message, Place(frame.attrs.get("file", "the table")))
    return name


def require_filled(column: pd.Series) -> None:
    if (blank := column.isna().to_numpy()).any():
        raise BnsocError(f"{column.name} is empty", place_of_row(column, int(blank.argmax())))


def has_decimal_commas(texts: Collection[str]) -> bool:
    """Whether some number has a comma that cannot mark thousands."""
    return any("," in text and re.fullmatch(r"0,\d+%?|\d+,(\d{1,2}|\d{4,})%?", text) for text in texts)


def number_in_table(text: str, decimal_comma: bool) -> float:
    if decimal_comma and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise BnsocError(
            f"{text!r} stands among decimal commas: write {text.replace('.', '')} or {text.replace('.', ',')}"
        )
    return as_number(text, decimal_comma)


def weights_in(column: pd.Series) -> Floats:
    """A column of numbers of 0 or more."""
    require_filled(column)
    codes, distinct = pd.factorize(column)
    texts = pa.array(distinct.astype(str))
    try:
        values = pc.cast(texts, pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        values, comma = np.empty(len(distinct)), has_decimal_commas(texts.to_pylist())
        for code, text in enumerate(texts.to_pylist()):
            try:
                values[code] = number_in_table(text, comma)
            except BnsocError:
                with at(place_of_row(column, int((codes == code).argmax())), f"{column.name}: "):
                    raise
    if (bad := ~(np.isfinite(values) & (values >= 0))[codes]).any():
        row = int(bad.argmax())
        raise BnsocError(
            f"{column.name} must be a number of 0 or more, not {column.iloc[row]}", place_of_row(column, row)
        )
    return values[codes]
