"""What a study says: a design, the policies and sweep that vary it, and what to record. It reads no file."""

import math
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator

from bnsoc.core.errors import BnsocError, Problems, TooLargeError
from bnsoc.core.names import find, fold, match
from bnsoc.core.parameters import Format, Name, Parameters, Positive, PositiveCount, Scalar, as_list, plain
from bnsoc.studies.design import Design
from bnsoc.studies.draws import Uncertainty

MAX_VARIANTS = 100_000


class Record(Parameters):
    """What is kept of each run."""

    every: PositiveCount = 1
    """Keep every so many steps. Step 0 and the last always are."""
    by: Name | None = None
    """A trait whose subgroups each get their own means."""
    agents: bool = False
    """Keep each agent's last state."""
    history: bool = False
    """Keep each start and each change of the tracked nodes."""


class Outcome(Parameters):
    """What policies are compared on."""

    measure: Name
    """One of the rule's measures."""
    over: Literal["mean", "final", "max"] = "mean"
    """Its mean over all steps, its last value or its peak, whatever is recorded."""
    goal: Literal["max", "min"] = "max"
    """Whether more is better, or less."""
    worth: Positive | None = None
    """What one unit of it is worth for one agent, in the units of `cost`. With it, net benefit decides."""
    label: str = ""
    """What reports call the outcome; by default its node's label."""
    unit: str = ""
    """What follows its values in reports; of a share, what is counted, as in 4 more per 100 households."""


class Plot(Parameters):
    """A measure's curves, or a figure that the rule declares. A bare name may be either."""

    kind: Name = "curves"
    """`curves`, or the name of one of the rule's figures."""
    measure: Name | None = None
    """Whose curves."""
    scale: Literal["linear", "log"] = "linear"
    """Of the upright axis."""

    @classmethod
    def expand(cls, written: Any) -> Any:
        return {"measure": written} if isinstance(written, str) else written

    def validate_together(self) -> None:
        if (self.kind.lower() == "curves") != (self.measure is not None):
            raise self.error("measure", "give a measure, or the `kind` of one of the rule's figures")


def _changes(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping | None):
        raise BnsocError("expected dotted keys and their values, as in {rule.over: friends}")
    return value or {}


def _values(value: Any) -> Sequence[Any]:
    if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or not len(value):
        raise BnsocError("expected a list of values, as in [0.1, 0.2]")
    return value if isinstance(value, list) else list(value.tolist() if hasattr(value, "tolist") else value)


class StudySpec(Design):
    """A bnsoc study."""

    format: Format = 1
    """The version of the file's layout."""
    title: str = ""
    """The question, for the report."""
    description: str = ""
    """More on it, for the report."""
    record: Record = Record()
    """What is kept of each run."""
    policies: dict[Name, Annotated[Mapping[str, Any], plain(_changes, dict[str, Any] | None)]] = {}
    """For each, the dotted keys that it changes. The first is the baseline."""
    sweep: dict[Name, Annotated[Sequence[Any], plain(_values, list[Any])]] = {}
    """Dotted keys, each with a list of values. All combinations run."""
    outcome: Outcome | None = None
    """What policies are compared on."""
    uncertainty: Uncertainty | None = None
    """Run every policy on many draws of what is not known exactly."""
    plots: (
        Annotated[tuple[Plot, ...], BeforeValidator(as_list, json_schema_input_type=list[Plot | str] | str)] | None
    ) = None
    """The report's figures."""

    @property
    def policy_names(self) -> tuple[str, ...]:
        return tuple(self.policies or ["baseline"])

    def validate_together(self) -> None:
        count = len(self.policy_names) * math.prod(map(len, self.sweep.values()))
        if count > MAX_VARIANTS:
            raise TooLargeError(
                f"policies times sweep points is {count:,}; the limit is {MAX_VARIANTS:,}", self.place("sweep")
            )
        problems = Problems()
        paired = [key for key in Design.model_fields if key not in ("seed", "replicates")]
        for policy, changes in self.policies.items():
            for key in changes:
                with problems.gather(), self.about("policies", policy, key):
                    match(str(key).split(".")[0], paired, "a key that a policy can change")
        for key, values in self.sweep.items():
            with problems.gather(), self.about("sweep", key):
                match(key.split(".")[0], Design.model_fields, "a key that a sweep can change")
                if sum(fold(other) == fold(key) for other in self.sweep) > 1:
                    raise BnsocError("is given twice")
                if len(set(swept_labels(values))) < len(values):
                    raise BnsocError("a value is listed twice")
        for key in self.uncertainty.parameters if self.uncertainty else ():
            with problems.gather(), self.about("uncertainty", "parameters", key):
                match(key.split(".")[0], ("rule", "cpts", "graphs"), "a key whose numbers can be uncertain")
                if find(key, self.sweep):
                    raise BnsocError("the sweep sets this key too: keep one of the two")
        problems.raise_any()


def swept_labels(values: Sequence[Any]) -> list[Any]:
    """Python objects that print alike are told apart by their numbers in the list, from 1."""
    labels = list(map(swept_label, values))
    counts, numbers = Counter(labels), {id(value): number for number, value in enumerate(values, 1)}
    return [
        f"{label} ({numbers[id(value)]})" if counts[label] > 1 and holds_object(value) else label
        for label, value in zip(labels, values, strict=True)
    ]


def holds_object(value: Any) -> bool:
    """Whether it is more than a file could say."""
    if isinstance(value, Mapping | list | tuple):
        return any(map(holds_object, value.values() if isinstance(value, Mapping) else value))
    return not (value is None or isinstance(value, Scalar | Path))


def swept_label(value: Any) -> Any:
    """A swept value as a cell of the results: a number where it was written as one, and else text."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,17})", value):
        return int(value)
    if isinstance(value, str) and re.fullmatch(r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
        return float(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {swept_label(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(str(swept_label(inner)) for inner in value) + "]"
    return value if isinstance(value, int | float) else str(value)
