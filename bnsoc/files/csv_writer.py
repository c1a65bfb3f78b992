"""CSV at full precision, in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

_FORMULA = r"^([-=+@\t\r])"
_NUMBER = r"^[-+]?[0-9]+(\.[0-9]+)?([eE][-+]?[0-9]+)?$"


def write_csv(chunks: Iterable[pd.DataFrame], file: BinaryIO) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it, which `read_table` removes."""
    for number, chunk in enumerate(chunks):
        if number == 0:
            header = io.StringIO()
            csv.writer(header, lineterminator="\n").writerow(
                re.sub(_FORMULA, r"'\1", str(name)) for name in chunk.columns
            )
            file.write(header.getvalue().encode())
        columns, quoted = [], False
        for _, column in chunk.items():
            if pd.api.types.is_numeric_dtype(column):
                columns.append(pa.array(column, from_pandas=True))
                continue
            codes, distinct = pd.factorize(column)
            texts = pa.array(distinct.astype(str), pa.string())
            texts = pc.if_else(
                pc.match_substring_regex(texts, _NUMBER), texts, pc.replace_substring_regex(texts, _FORMULA, r"'\1")
            )
            quoted |= bool(pc.any(pc.match_substring_regex(texts, '[",;\t\r\n]')).as_py())
            columns.append(texts.take(pa.array(codes, mask=codes < 0)))
        options = pyarrow.csv.WriteOptions(
            include_header=False, quoting_style="needed" if quoted else "none", batch_size=2**14
        )
        pyarrow.csv.write_csv(pa.table(columns, names=list(map(str, range(len(columns))))), file, options)
