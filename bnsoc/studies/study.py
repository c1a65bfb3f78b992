"""The Study: a design, the policies and sweep that vary it, and what to record."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field

from bnsoc.bayes.doubt import has_doubt
from bnsoc.bayes.network import Network
from bnsoc.core.errors import MOST_PROBLEMS, BnsocError, Place, Problem, Problems, TooLargeError
from bnsoc.core.located import locate
from bnsoc.core.names import find, fold, listing, match
from bnsoc.core.parameters import Format, Name, Parameters, Positive, PositiveCount, as_list, plain
from bnsoc.files.bundled import locate_file
from bnsoc.files.disk import label
from bnsoc.files.yaml_reader import read_yaml
from bnsoc.simulation.recording import Recording
from bnsoc.simulation.rule import optional
from bnsoc.studies.design import Design, Outcome, Plot, Record
from bnsoc.studies.execution import Progress, silent
from bnsoc.studies.inputs import Inputs
from bnsoc.studies.overrides import as_entries, overridden
from bnsoc.studies.people import people_of
from bnsoc.studies.result import Result
from bnsoc.studies.running import run_study
from bnsoc.studies.variants import Variant

MOST_VARIANTS = 100_000
SNAPSHOTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1)
"""As shares of the run."""
SNAPSHOT_AGENTS = 20_000

_inputs: ContextVar[Inputs | None] = ContextVar("inputs", default=None)


class Uncertainty(Parameters):
    """Draw each CPT row from Dirichlet(confidence x row). `confidence` serves the rows that state none."""

    draws: Annotated[PositiveCount, Field(le=1_000_000)] = 200
    confidence: Positive | None = None


def _changes(value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping | None):
        raise BnsocError("expected dotted keys and their values, as in {rule.over: friends}")
    return value or {}


def _values(value: Any) -> Sequence[Any]:
    if isinstance(value, str | Mapping) or not hasattr(value, "__len__") or not len(value):
        raise BnsocError("expected a list of values, as in [0.1, 0.2]")
    return value if isinstance(value, list) else list(value.tolist() if hasattr(value, "tolist") else value)


class Study(Design):
    """An immutable study. Making one reads the files that it names and checks every policy."""

    format: Format = 1
    title: str = ""
    description: str = ""
    record: Record = Record()
    policies: dict[Name, Annotated[Mapping[str, Any], plain(_changes, dict[str, Any] | None)]] = {}
    sweep: dict[Name, Annotated[Sequence[Any], plain(_values, list[Any])]] = {}
    outcome: Outcome | None = None
    uncertainty: Uncertainty | None = None
    plots: (
        Annotated[tuple[Plot, ...], BeforeValidator(as_list, json_schema_input_type=list[Plot | str] | str)] | None
    ) = None

    @classmethod
    def load(cls, reference: str | Path, overrides: Mapping[str, Any] | None = None) -> Self:
        """From a file or a bundled name, with some dotted keys changed."""
        path = locate_file(reference, "studies")
        inputs = Inputs(path)
        document = inputs.once("study", lambda: read_yaml(path))
        if "nodes" in document and "rule" not in document:
            raise BnsocError("this file is a network, not a study", Place(label(path)))
        return cls._from(document, overrides or {}, inputs)

    def override(self, changes: Mapping[str, Any]) -> Self:
        """A study with some dotted keys changed. Files that were read are not read again."""
        return self._from(self.written, changes, self.inputs)

    def replace(self, **changes: Any) -> Self:
        return self.override(changes)

    @classmethod
    def _from(cls, document: Any, changes: Mapping[str, Any], inputs: Inputs) -> Self:
        for key, value in changes.items():
            document = overridden(document, key, value, locate(changes, key) or Place("overrides"))
        token = _inputs.set(inputs)
        try:
            return cls.model_validate(document)
        finally:
            _inputs.reset(token)

    def run(
        self,
        workers: int | None = None,
        *,
        out: str | Path | None = None,
        force: bool = False,
        scheduler: str | None = None,
        batch_size: int | None = None,
        progress: Progress = silent,
        command: str | None = None,
    ) -> Result:
        """Run on `workers` threads (all cores, where that pays) or on a Dask `scheduler`.

        With `out`, finished batches are kept there, so the same call resumes, and the results are written there.
        `command` is what the report gives as the way to run it again.
        """
        return run_study(self, workers, out, force, scheduler, batch_size, progress, command)

    @property
    def inputs(self) -> Inputs:
        return self.__dict__["_inputs"]

    @property
    def variants(self) -> tuple[Variant, ...]:
        """Every policy at the first point of the sweep, then at the next, and so on."""
        return self.__dict__["_variants"]

    @property
    def first_point(self) -> tuple[Variant, ...]:
        """Every policy at the first point of the sweep."""
        return self.variants[: len(self.policy_names)]

    @property
    def policy_names(self) -> tuple[str, ...]:
        return tuple(self.policies or ["baseline"])

    @property
    def figures(self) -> tuple[Plot, ...] | None:
        """None stands for the curves of every measure."""
        defaults = optional(self.rule, "default_plots", None)
        return self.plots if self.plots is not None else defaults and tuple(map(Plot.model_validate, defaults))

    def bindings(self) -> list[str]:
        """What the study bound to which node, each thing once."""
        said: dict[str, list[str]] = {}
        for variant in self.first_point:
            for line in (*variant.bindings(), *self._overlaps(variant.policy)):
                said.setdefault(line, []).append(variant.policy)
        return [
            line + ("" if len(names) == len(self.policy_names) else f" (in {listing(names)})")
            for line, names in said.items()
        ]

    def _overlaps(self, policy: str) -> Iterator[str]:
        for own, swept in itertools.product(map(str, self.policies.get(policy, ())), self.sweep):
            if fold(own) == fold(swept):
                yield f"the policy's own {own} holds throughout the sweep"
            elif fold(swept).startswith(f"{fold(own)}."):
                yield f"the sweep's {swept} replaces that part of the policy's {own}"

    def validate_together(self) -> None:
        self.__dict__["_inputs"] = _inputs.get() or Inputs()
        count = len(self.policy_names) * math.prod(map(len, self.sweep.values()))
        if count > MOST_VARIANTS:
            raise TooLargeError(
                f"policies times sweep points is {count:,}; the limit is {MOST_VARIANTS:,}", self.place("sweep")
            )
        self._check_keys()
        variants, faults = [], dict[Problem, list[str]]()
        for positions in itertools.product(*(range(len(values)) for values in self.sweep.values())):
            for policy in self.policy_names:
                found = Problems()
                with found.gather():
                    variants.append(self._variant(policy, dict(zip(self.sweep, positions, strict=True))))
                for problem in found:
                    faults.setdefault(problem, []).append(policy)
            if sum(map(len, faults.values())) > MOST_PROBLEMS:
                break
        if faults:
            raise BnsocError(self._with_policies(problem, set(names)) for problem, names in faults.items())
        self.__dict__["_variants"] = tuple(variants)
        if self.uncertainty and not any(one.network and (one.confidence or has_doubt(one.network)) for one in variants):
            cause = (
                "no CPT row states a `confidence`: give one here" if variants[0].network else "the rule has no network"
            )
            raise self.error("uncertainty", f"there is nothing to draw, since {cause}")

    def _with_policies(self, problem: Problem, policies: set[str]) -> Problem:
        if len(policies) == len(self.policy_names):
            return problem
        return Problem(f"{problem.message} (in the policy {listing(sorted(policies))})", problem.place)

    def _check_keys(self) -> None:
        problems = Problems()
        paired = [key for key in Design.model_fields if key not in ("seed", "replicates")]
        for policy, changes in self.policies.items():
            for key in changes:
                with problems.gather(), self.about("policies", policy, key):
                    match(str(key).split(".")[0], paired, "a key that a policy can change")
        for key, values in self.sweep.items():
            with problems.gather(), self.about("sweep", key):
                match(key.split(".")[0], Design.model_fields, "a key that a sweep can change")
                if len(set(map(_label, values))) < len(values):
                    raise BnsocError("a value is listed twice")
        problems.raise_any()

    def _overrides(self, policy: str, positions: Mapping[str, int]) -> Iterator[tuple[str, Any, Place | None]]:
        """Broad keys before narrow ones and, where both set one key, the policy after the sweep."""
        changes = [(key, self.sweep[key][at], self.place("sweep", key, at)) for key, at in positions.items()]
        changes += [
            (str(key), value, self.place("policies", policy, key))
            for key, value in self.policies.get(policy, {}).items()
        ]
        return iter(sorted(changes, key=lambda change: change[0].count(".")))

    def _variant(self, policy: str, positions: Mapping[str, int]) -> Variant:
        document = as_entries(self.written, "", None)
        for key in [key for key in document if find(key, Design.model_fields) is None]:
            del document[key]
        for change in self._overrides(policy, positions):
            document = overridden(document, *change)
        design, problems = Design.model_validate(document), Problems()
        network = by = None
        with problems.gather():
            network = self._network(design)
        has_its_network = not problems
        with problems.gather():
            population, graphs = people_of(design, network, self.inputs, problems)
            with problems.gather(), self.about("record", "by"):
                by = self.record.by and match(self.record.by, population.states, "a trait")
            variant = Variant(
                policy=policy,
                point={key: _label(self.sweep[key][position]) for key, position in positions.items()},
                rule=design.rule,
                population=population,
                graphs=graphs,
                built=self.inputs.graphs,
                network=network,
                steps=design.steps,
                replicates=design.replicates,
                seed=design.seed,
                recording=self._recording(design.steps, population.size, by),
                draws=self.uncertainty.draws if self.uncertainty else None,
                confidence=self.uncertainty.confidence if self.uncertainty else None,
            )
            if isinstance(over := getattr(design.rule, "over", None), str):
                with design.about("rule", "over"):
                    variant.world().graphs.exact(over)
            if has_its_network:
                optional(design.rule, "check", None, variant.world())
        problems.raise_any()
        return variant

    def _network(self, design: Design) -> Network | None:
        reference = getattr(design.rule, "network", None)
        keys = network_key(design.rule).split(".")
        with design.about(*keys):
            return None if reference is None else self.inputs.network(reference, design.place(*keys))

    def _recording(self, steps: int, agents: int, by: str | None) -> Recording:
        outcome = self.outcome
        pictured = any(plot.kind != "curves" for plot in self.figures or ())
        return Recording(
            steps=frozenset({*range(0, steps, self.record.every), steps}),
            by=by,
            agents=self.record.agents,
            outcome=outcome.measure if outcome else None,
            outcome_place=self.place("outcome", "measure"),
            outcome_over_all_steps=outcome is not None and outcome.over == "mean",
            snapshot_steps=frozenset(round(steps * share) for share in SNAPSHOTS),
            snapshot_replicates=pictured * min(max(SNAPSHOT_AGENTS // agents, 1), 100),
        )


def network_key(rule: Any) -> str:
    """Where a study names its rule's network."""
    return "rule." + optional(rule, "network_key", "network")


def _label(value: Any) -> Any:
    """A swept value as a cell of the results: a number where it was written as one, and else text."""
    if isinstance(value, str) and re.fullmatch(r"-?(0|[1-9]\d{0,17})", value):
        return int(value)
    if isinstance(value, str) and re.fullmatch(r"-?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d+)?", value):
        return float(value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_label(inner)}" for key, inner in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(str(_label(inner)) for inner in value) + "]"
    return value if isinstance(value, int | float) else str(value)
