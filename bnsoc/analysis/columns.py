"""A table from blocks of many-dimensional arrays, each number copied once."""

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from bnsoc.core.arrays import Array, allocate, code_type

Names: TypeAlias = Sequence[str] | pd.Index | None


class Columns:
    """Arrays that broadcast to `shape`, which has a row of the table in each cell."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.values, self.names = shape, dict[str, Array](), dict[str, Any]()

    def add(self, column: str, values: Any, names: Names = None) -> None:
        """With `names`, the values are positions among them."""
        while column in self.values:  # a measure or a trait may be named like a column before it, such as `policy`
            column += "_"
        self.values[column], self.names[column] = np.asarray(values), names

    def add_along(self, column: str, values: Array, axis: int, names: Names = None) -> None:
        self.add(column, values.reshape(-1, *[1] * (len(self.shape) - axis - 1)), names)


def as_frame(blocks: Sequence[Columns]) -> pd.DataFrame:
    ends = [0, *itertools.accumulate(math.prod(block.shape) for block in blocks)]
    parts = {column: [block.values[column] for block in blocks] for column in blocks[0].values}
    kinds = {column: np.result_type(*{part.dtype for part in own}) for column, own in parts.items()}
    categories = {}
    for column in (column for column in parts if blocks[0].names[column] is not None):
        categories[column], parts[column] = _recoded([block.names[column] for block in blocks], parts[column])
        kinds[column] = code_type(len(categories[column].categories))
    table: dict[str, Any] = allocate({column: ((ends[-1],), kind) for column, kind in kinds.items()})
    for column, own in parts.items():
        for block, part, start, end in zip(blocks, own, ends, ends[1:], strict=False):
            table[column][start:end].reshape(block.shape)[...] = part
    for column, kind in categories.items():
        table[column] = pd.Categorical.from_codes(table[column], dtype=kind, validate=False)
    frame = pd.DataFrame(dict(enumerate(table.values())), copy=False)
    frame.columns = _categories(tuple(table)).categories.copy(deep=True)
    return frame


@lru_cache(maxsize=64)
def _categories(names: tuple[str, ...]) -> pd.CategoricalDtype:
    """pandas takes longer over these than over the rest of a small table."""
    return pd.CategoricalDtype(pd.Index(names, dtype="str"))


def _recoded(names: Sequence[Any], codes: list[Array]) -> tuple[pd.CategoricalDtype, list[Array]]:
    """Positions among the names of all blocks, which differ where policies give a trait other states."""
    kinds = {
        key: pd.CategoricalDtype(own.astype("str")) if isinstance(own, pd.Index) else _categories(tuple(own))
        for key, own in {id(own): own for own in names}.items()
    }
    first, *others = (kind.categories for kind in kinds.values())
    if all(first.equals(other) for other in others):
        return kinds[id(names[0])], codes
    union = first.append(others).unique()
    return pd.CategoricalDtype(union), [
        np.append(union.get_indexer(kinds[id(own)].categories), -1)[part]
        for own, part in zip(names, codes, strict=True)
    ]
