"""Tables as aligned text, Markdown and JSON."""

import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Array

_ROWS_AT_ONCE = 2**16


def number_format(column: pd.Series) -> str:
    """Four decimals, and more where all the numbers are small."""
    largest = column.abs().max()
    if 0 < largest < 1e-6 or largest >= 1e9:
        return ".3e"
    return f".{max(4, 2 - int(np.floor(np.log10(largest)))) if largest > 0 else 4}f"


def cells(column: pd.Series, spec: str | None = None) -> tuple[Array, list[str]]:
    """Each row's position among the column's distinct texts, of which the last is the blank."""
    codes, distinct = pd.factorize(column)
    if column.dtype.kind != "f":
        return codes, [re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", str(value)) for value in distinct.tolist()] + [""]
    spec = spec or number_format(column)
    return codes, [format(value, f"z{spec}") for value in distinct.tolist()] + [""]


def _width(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def escape_markdown(text: str) -> str:
    return re.sub(r"[\\`*|\[\]<&~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)


def aligned(table: pd.DataFrame, markdown: bool = False) -> Iterator[str]:
    """Blocks of lines. Nothing is cut to fit a terminal."""
    columns, header, rule = [], [], []
    for name, column in table.items():
        numeric = column.dtype.kind in "iuf"
        codes, texts = cells(column)
        texts = [str(name), *texts]
        texts = (
            [escape_markdown(text) for text in texts]
            if markdown and (not numeric or not str(name).isalnum())
            else texts
        )
        widths = list(map(_width, texts))
        width = max(*widths, 3)
        padded = [
            " " * (width - w) + t if numeric else t + " " * (width - w) for t, w in zip(texts, widths, strict=True)
        ]
        header.append(padded[0])
        rule.append("-" * (width - 1) + (":" if markdown and numeric else "-"))
        columns.append((codes, np.array(padded[1:], object)))
    start, between, end = ("| ", " | ", " |") if markdown else ("", "  ", "")

    def lines(rows: Any) -> str:
        return "".join([(start + between.join(row) + end).rstrip() + "\n" for row in rows])

    yield lines([header, rule])
    for first in range(0, len(table), _ROWS_AT_ONCE):
        yield lines(
            zip(*(texts[codes[first : first + _ROWS_AT_ONCE]].tolist() for codes, texts in columns), strict=True)
        )


def json_records(chunks: Iterable[pd.DataFrame]) -> Iterator[str]:
    """A list of objects, a row a line, at full precision and with null for a blank."""
    separator = "[\n"
    for chunk in chunks:
        for first in range(0, len(chunk), _ROWS_AT_ONCE):
            columns = []
            for name, column in chunk.iloc[first : first + _ROWS_AT_ONCE].items():
                codes, distinct = pd.factorize(column)
                encode = repr if column.dtype.kind in "iuf" else json.dumps
                key = f"{json.dumps(str(name))}: "
                columns.append(
                    np.array([*(key + encode(value) for value in distinct.tolist()), key + "null"], object)[codes]
                )
            yield separator + ",\n".join(["{" + ", ".join(row) + "}" for row in zip(*columns, strict=True)])
            separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"
