"""What a study found."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import Cases
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import match
from bnsoc.studies import comparison
from bnsoc.studies.agent import Agent
from bnsoc.studies.batches import Batches
from bnsoc.studies.columns import as_frame
from bnsoc.studies.jobs import Job
from bnsoc.studies.store import Store

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from bnsoc.bayes.sensitivity import Sensitivity
    from bnsoc.studies.study import Study


class Result:
    def __init__(self, study: Study, jobs: Sequence[Job], store: Store, command: str | None = None) -> None:
        self.study, self.command = study, command
        self.batches = Batches(study.variants, jobs, store)

    def __repr__(self) -> str:
        return f"<Result of {self.study.title or 'a study'}>"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each policy, point of the sweep, draw, replicate, recorded step and subgroup."""
        return as_frame(list(self.batches.measure_columns()))

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows of `table` a batch at a time, for results too large to hold at once."""
        return (as_frame([columns]) for columns in self.batches.measure_columns())

    def summary(self) -> pd.DataFrame:
        """A row for each policy and point: the mean `outcome`, and each measure's mean at the last step."""
        rows = []
        for variant in range(len(self.study.variants)):
            outcome = {"outcome": self._outcomes(variant)} if self.study.outcome else {}
            rows.append(
                {
                    name: values.mean()
                    for name, values in (outcome | self.batches.gather(variant, "mean", step=-1)).items()
                }
            )
        return pd.concat([self.batches.labels, pd.DataFrame(rows)], axis=1)

    def compare(self) -> pd.DataFrame:
        """Each policy's outcome and its paired difference from the baseline, with 95% intervals, and `p_best`."""
        return self._comparison.copy()

    @cached_property
    def _comparison(self) -> pd.DataFrame:
        maximise = self.study.outcome is not None and self.study.outcome.goal == "max"
        return self._by_point(
            [comparison.compare(one, maximise, bool(self.study.uncertainty)) for one in self._points()]
        )

    def spread(self) -> pd.DataFrame:
        """How much of the spread comes from doubt about the CPTs, and how much from chance in one run.

        The baseline's row is about its outcome, and the others' about their difference from it.
        """
        if not self.study.uncertainty:
            raise BnsocError("the study has no `uncertainty`, so all its spread is chance")
        return self._by_point([comparison.spread(outcomes) for outcomes in self._points()])

    def sweep_effects(self) -> pd.DataFrame:
        """For each swept key, how far its values move the mean outcome, on average over the other keys."""
        means, rows = self._comparison, []
        for key in self.study.sweep:
            for policy, own in means.groupby("policy", observed=True):
                by_value = own.groupby(key, observed=True)["mean"].mean().dropna()
                ends = (by_value.idxmin(), by_value.idxmax()) if len(by_value) else (None, None)
                rows.append((policy, key, by_value.max() - by_value.min(), *ends))
        effects = pd.DataFrame(rows, columns=["policy", "key", "range", "lowest_at", "highest_at"], dtype=object)
        return effects.astype({"range": float}).sort_values("range", ascending=False, kind="stable", ignore_index=True)

    def agents(self, policy: str | None = None) -> pd.DataFrame:
        """The last state, an agent a row, in every replicate of every policy or of one."""
        return as_frame(list(self.batches.agent_columns(self._with_agents(policy))))

    def agent_chunks(self) -> Iterator[pd.DataFrame]:
        return (as_frame([columns]) for columns in self.batches.agent_columns(self._with_agents(None)))

    def agent(
        self, which: int | str, policy: str | None = None, replicate: int = 0, draw: int = 0, point: int = 0
    ) -> Agent:
        """One agent by position or id; by default in the baseline's first replicate, at the sweep's first point."""
        candidates = self._with_agents(policy or self.study.policy_names[0])
        number = candidates[_within(point, len(candidates), "point of the sweep")]
        variant = self.study.variants[number]
        population, ids = variant.population, variant.population.ids
        if isinstance(which, str) and (ids is None or which not in ids):
            raise BnsocError(f"no agent has the id {which!r}")
        position = _within(
            ids.get_loc(which) if isinstance(which, str) and ids is not None else which, population.size, "agent"
        )
        replicate, draw = _within(replicate, variant.replicates, "replicate"), _within(draw, variant.draws or 1, "draw")
        job = next(job for job in self.batches.jobs[number] if draw in job.draws and replicate in job.replicates)
        own: dict[str, dict[str, Any]] = {section: {} for section in ("trait", "agent", "observed", "weighted", "cut")}
        for (section, name), values in self.batches.store.get(job, *own).items():
            of_run = values[min(draw - job.draws.start, len(values) - 1), replicate - job.replicates.start]
            own[section][name] = of_run[position : position + 1]
        network = next(iter(variant.drawn_networks([draw])), variant.network)
        inputs = Cases(1, own["observed"], own["weighted"], frozenset(own["cut"])).inputs(
            network.nodes if network else {}, 0
        )
        traits = {name: (*population.states[name], None)[codes[0]] for name, codes in own["trait"].items()}
        state = {name: values.item() for name, values in own["agent"].items()}
        return Agent(
            position if ids is None else ids[position],
            position,
            traits,
            state,
            inputs,
            variant.world([replicate], network),
        )

    def plot(self, *measures: str) -> Figure:
        """The study's figures, or the curves of some measures, as one matplotlib figure."""
        from bnsoc.studies.plots import overview

        return overview(self, measures)

    def report(self, sensitivity: Sensitivity | None = None) -> str:
        """One self-contained HTML page."""
        from bnsoc.studies.report import study_page

        return study_page(self, sensitivity)

    def _with_agents(self, policy: str | None) -> list[int]:
        if not self.study.record.agents:
            raise BnsocError("the agents were not kept: run the study with `record: {agents: true}`")
        policy = policy and match(policy, self.study.policy_names, "a policy")
        return [number for number, variant in enumerate(self.study.variants) if policy in (None, variant.policy)]

    def _outcomes(self, variant: int) -> Floats:
        if not self.study.outcome:
            raise BnsocError("the study has no `outcome`, so there is nothing to compare")
        return next(iter(self.batches.gather(variant, "outcome").values()))

    def _points(self) -> Iterator[Floats]:
        policies = len(self.study.policy_names)
        for first in range(0, len(self.study.variants), policies):
            yield np.stack([self._outcomes(variant) for variant in range(first, first + policies)])

    def _by_point(self, points: Sequence[Mapping[str, Floats]]) -> pd.DataFrame:
        return self.batches.labels.assign(
            **{name: np.concatenate([point[name] for point in points]) for name in points[0]}
        )


def _within(position: Any, count: int, what: str) -> int:
    if not 0 <= position < count:
        raise BnsocError(f"there is no {what} {position}: they are numbered from 0 to {count - 1}")
    return int(position)
