"""From what a study says to its variants: every policy at every point of the sweep."""

import itertools
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError, Place, notify
from bnsoc.core.located import locate
from bnsoc.core.names import find, fold, listing, match
from bnsoc.files.bundled import is_bundled, locate_file
from bnsoc.files.disk import label
from bnsoc.files.yaml_reader import read_yaml
from bnsoc.simulation.population import Population
from bnsoc.simulation.recording import Recording, Steps
from bnsoc.simulation.rule import behaviour_of
from bnsoc.studies.dials import CptDial
from bnsoc.studies.drafts import Drafting
from bnsoc.studies.families import variants_of
from bnsoc.studies.inputs import Inputs
from bnsoc.studies.overrides import with_changes
from bnsoc.studies.posterior import with_posterior
from bnsoc.studies.spec import Plot, StudySpec
from bnsoc.studies.variants import Variant

SNAPSHOTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 1)
"""As shares of the run."""
SNAPSHOT_AGENTS = 20_000


class ResolvedStudy:
    """An immutable study. Making one reads the files that it names and checks every policy."""

    spec: StudySpec
    inputs: Inputs
    variants: tuple[Variant, ...]  # every policy at the first point of the sweep, then at the next, and so on

    def __init__(self, spec: StudySpec, inputs: Inputs) -> None:
        vars(self).update(spec=spec, inputs=inputs)
        vars(self).update(spec=with_posterior(Drafting(spec, inputs, self._recording)))
        vars(self).update(variants=variants_of(Drafting(self.spec, inputs, self._recording)))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError("a study is immutable: `override` returns a changed one")

    @classmethod
    def load(cls, reference: str | Path, overrides: Mapping[str, Any] | None = None) -> Self:
        """Read a study.

        Args:
            reference: A file, or a bundled name.
            overrides: Dotted keys to change first, with their values.
        """
        path = locate_file(reference, "studies")
        inputs = Inputs(path, is_bundled(path) and Path(reference).parts[:1] == ("bundled",))
        document = inputs.once("study", lambda: read_yaml(path))
        if "nodes" in document and "rule" not in document:
            raise BnsocError("this file is a network, not a study", Place(label(path)))
        return cls._from(document, overrides or {}, inputs)

    def override(self, changes: Mapping[str, Any]) -> Self:
        """A study with some dotted keys changed. Files that were read are not read again.

        Args:
            changes: Dotted keys and their values. None removes a key.
        """
        return self._from(self.spec.written, changes, self.inputs.derived())

    def replace(self, **changes: Any) -> Self:
        """As `override`, for keys at the top.

        Args:
            **changes: Keys of a study file, and their values.
        """
        return self.override(changes)

    @classmethod
    def _from(cls, document: Any, changes: Mapping[str, Any], inputs: Inputs) -> Self:
        placed = [(key, value, locate(changes, key) or Place("overrides")) for key, value in changes.items()]
        document = with_changes(document, placed)
        study = cls.__new__(cls)
        ResolvedStudy.__init__(study, StudySpec.model_validate(document), inputs)
        spec = study.spec
        for owner, keys in (("sweep", spec.sweep), ("draws", spec.uncertainty.parameters if spec.uncertainty else ())):
            if unused := [key for key in changes if find(key, keys)]:
                notify("The value given for %s is replaced by the %s.", listing(unused), owner)
        return study

    @property
    @internal
    def first_point(self) -> tuple[Variant, ...]:
        """Every policy at the first point of the sweep."""
        return self.variants[: len(self.policy_names)]

    @property
    def policy_names(self) -> tuple[str, ...]:
        """The baseline first."""
        return self.spec.policy_names

    @property
    @internal
    def figures(self) -> tuple[Plot, ...] | None:
        """None stands for the curves of every measure."""
        written = behaviour_of(self.spec.rule).default_plots() if self.spec.plots is None else self.spec.plots
        return None if written is None else tuple(map(self.plot_named, written))

    @internal
    def plot_named(self, written: Any) -> Plot:
        """A bare name is one of the rule's figures, or else a measure."""
        plot, figures = Plot.model_validate(written), behaviour_of(self.spec.rule).figures()
        if plot.measure is not None and plot.measure not in figures:
            return plot.replace(kind="curves")
        with plot.about("kind"):
            return Plot(kind=match(plot.measure or plot.kind, figures, "a figure of this rule"))

    def bindings(self) -> list[str]:
        """What the study bound to which node, each thing once."""
        said: dict[str, list[str]] = {}
        for variant in self.first_point:
            for line in (*variant.bindings(), *self._overlaps(variant)):
                said.setdefault(line, []).append(variant.policy)
        return [
            line + ("" if len(names) == len(self.policy_names) else f" (in {listing(names)})")
            for line, names in said.items()
        ] + self.unequal_steps()

    @internal
    def unequal_steps(self) -> list[str]:
        """A line, if the policies' outcomes are not taken over the same time."""
        steps = {variant.policy: variant.steps for variant in self.first_point}
        lengths = listing(f"{policy} {count:,}" for policy, count in steps.items())
        return [f"the policies run for different numbers of steps: {lengths}"] * (len(set(steps.values())) > 1)

    def _overlaps(self, variant: Variant) -> Iterator[str]:
        keys = list(map(str, self.spec.policies.get(variant.policy, ())))
        for swept in self.spec.sweep:
            if find(swept, keys) or (isinstance(dial := variant.dials.get(swept), CptDial) and dial.overridden):
                yield f"the policy's own {find(swept, keys) or swept} holds throughout the sweep"
        for own, swept in itertools.product(keys, self.spec.sweep):
            if fold(swept).startswith(f"{fold(own)}."):
                yield f"the sweep's {swept} replaces that part of the policy's {own}"

    def _recording(self, steps: int, population: Population) -> Recording:
        record, outcome = self.spec.record, self.spec.outcome
        pictured = any(plot.kind != "curves" for plot in self.figures or ())
        with self.spec.about("record", "by"):
            by = record.by and match(record.by, population.states, "a trait")
        return Recording(
            steps=Steps(steps, record.every),
            by=by,
            agents=record.agents,
            history=record.history,
            outcome=outcome.measure if outcome else None,
            outcome_place=self.spec.place("outcome", "measure"),
            outcome_over=outcome.over if outcome else "final",
            snapshot_steps=frozenset(round(steps * share) for share in SNAPSHOTS),
            snapshot_replicates=pictured * min(max(SNAPSHOT_AGENTS // population.size, 1), 100),
        )
