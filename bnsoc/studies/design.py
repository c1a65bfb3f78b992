"""The keys of a study that a policy or a sweep can change."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

import pandas as pd
from pydantic import Field, InstanceOf
from pydantic.json_schema import SkipJsonSchema

from bnsoc.core.errors import BnsocError
from bnsoc.core.parameters import Count, Name, Parameters, PositiveCount, by_kind, plain
from bnsoc.graphs.influence import Influence
from bnsoc.graphs.kinds import GraphKind
from bnsoc.simulation.traits import Trait
from bnsoc.studies.registry import as_rule

MOST_AGENTS = 200_000_000
MOST_STEPS = 10_000_000
MOST_REPLICATES = 10_000_000


class Survey(Parameters):
    """A table with a respondent a row and a trait a column. With `agents`, respondents are drawn by `weight`."""

    path: Path | None = None
    table: SkipJsonSchema[InstanceOf[pd.DataFrame] | None] = None
    id: Name | None = None
    weight: Name | None = None

    @classmethod
    def expand(cls, written: Any) -> Any:
        if isinstance(written, pd.DataFrame):
            return {"table": written}
        return {"path": written} if isinstance(written, str | Path) else written

    def validate_together(self) -> None:
        if (self.path is None) == (self.table is None):
            raise self.error("path", "give the survey's `path` or, in Python, its `table`")


class Design(Parameters):
    agents: Annotated[PositiveCount, Field(le=MOST_AGENTS)] | None = None
    traits: dict[Name, Annotated[Trait, plain(Trait.model_validate, Trait | str | float | bool)]] = {}
    survey: Survey | None = None
    graphs: dict[Name, Annotated[Any, by_kind(GraphKind, "graph", lambda value: isinstance(value, Influence))]] = {}
    rule: Annotated[Any, plain(as_rule)]
    steps: Annotated[Count, Field(le=MOST_STEPS)]
    replicates: Annotated[PositiveCount, Field(le=MOST_REPLICATES)] = 1
    seed: Count = 0


class Record(Parameters):
    """Which steps to keep (step 0 and the last always are), which trait to split by, and whether to keep agents."""

    every: PositiveCount = 1
    by: Name | None = None
    agents: bool = False


class Outcome(Parameters):
    """What policies are compared on. `mean` is over all steps, whatever is recorded."""

    measure: Name
    over: Literal["mean", "final"] = "mean"
    goal: Literal["max", "min"] = "max"


class Plot(Parameters):
    """A measure's curves, or a figure drawn from the agents' own states."""

    kind: Literal["curves", "frequencies", "functions", "shift"] = "curves"
    measure: Name | None = None
    scale: Literal["linear", "log"] = "linear"

    @classmethod
    def expand(cls, written: Any) -> Any:
        if isinstance(written, str):
            return {"kind" if written in ("frequencies", "functions", "shift") else "measure": written}
        return written

    def validate_together(self) -> None:
        if (self.kind == "curves") != (self.measure is not None):
            raise self.error("measure", "give a measure, or one of the kinds frequencies, functions and shift")

    def require_columns(self, columns: Iterable[str]) -> None:
        """Of the agents' states, for the kinds other than curves."""
        prefix, rule = ("name", "pitman_yor model") if self.kind == "frequencies" else ("k(", "knowledge rule")
        if not any(column.startswith(prefix) for column in columns):
            raise BnsocError(f"the {self.kind} figure needs the {rule}, and to be listed in the study's `plots`")
