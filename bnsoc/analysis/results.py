"""What a study found."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bnsoc.analysis import comparison, long_tables
from bnsoc.analysis.agent import Agent
from bnsoc.analysis.columns import as_frame
from bnsoc.analysis.payoffs import Payoffs, chosen_criterion, read_payoffs
from bnsoc.analysis.ranges import possible_range
from bnsoc.analysis.reader import BatchReader
from bnsoc.analysis.residue import span
from bnsoc.core.arrays import Floats
from bnsoc.core.descriptions import internal
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import match
from bnsoc.runs.batches import Plan
from bnsoc.runs.store import Store
from bnsoc.simulation.record import BatchRecord
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.spec import Outcome
from bnsoc.studies.staging import staged


class Results:
    @internal
    def __init__(self, study: ResolvedStudy, plan: Plan, store: Store, command: str | None = None) -> None:
        self.study, self.command = study, command
        self.reader = BatchReader(plan, store)

    def __repr__(self) -> str:
        return f"<Result of {self.study.spec.title or 'a study'}>"

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each policy, point of the sweep, draw, replicate, recorded step and subgroup."""
        return as_frame(list(long_tables.measure_columns(self.reader)))

    def chunks(self) -> Iterator[pd.DataFrame]:
        """The rows of `table` a batch at a time, for results too large to hold at once."""
        return (as_frame([columns]) for columns in long_tables.measure_columns(self.reader))

    def summary(self) -> pd.DataFrame:
        """A row for each policy and point: the mean `outcome`, and each measure's mean at the last step."""
        outcome = {"outcome": self._comparison["mean"]} if self.study.spec.outcome else {}
        return pd.concat([self.reader.labels, pd.DataFrame(outcome | self.reader.means("means"))], axis=1)

    def compare(
        self, measure: str | None = None, over: str | None = None, goal: str | None = None, worth: float | None = None
    ) -> pd.DataFrame:
        """Each policy's outcome and its paired difference from the baseline, with 95% intervals, and `p_best`.

        Where anything has a cost there are `cost` and `cost_per_unit`. Where the outcome has a worth there are
        `net_benefit`, which then decides `p_best`, and its difference from the baseline. Nothing is run again.

        Args:
            measure: Any recorded measure; by default the outcome's.
            over: `mean`, `final` or `max`; by default the outcome's. The first and last need every step recorded.
            goal: `max` or `min`; by default the outcome's.
            worth: Of one unit for one agent. The study's own holds only for its own `measure` and `over`.
        """
        criterion = self._criterion(measure=measure, over=over, goal=goal, worth=worth)
        return self._comparison.copy() if criterion is self.study.spec.outcome else self._compared(criterion)

    @cached_property
    def _comparison(self) -> pd.DataFrame:
        return self._compared(self._criterion())

    def _compared(self, criterion: Outcome) -> pd.DataFrame:
        possible = possible_range(self.study.variants, criterion.measure)
        parts = [comparison.compare(one, self._has_draws, possible) for one in self.payoffs(criterion)]
        has_costs = any(part["cost"].any() for part in parts)
        left_out = () if has_costs else ("cost", "cost_per_unit")
        return self._by_point([{name: own for name, own in part.items() if name not in left_out} for part in parts])

    def acceptability(self, worths: Sequence[float]) -> pd.DataFrame:
        """Each policy's chance of having the highest net benefit, `p_best`, at each `worth` of the outcome.

        Args:
            worths: What one unit of the outcome might be worth for one agent.
        """
        values = np.array(worths, float).ravel()
        if not (np.isfinite(values) & (values >= 0)).all():
            raise BnsocError("a worth must be a number, 0 or more")
        chances = np.concatenate([comparison.acceptability(one, self._has_draws, values) for one in self.payoffs()])
        labels = self.reader.labels
        rows = labels.loc[labels.index.repeat(len(values))].reset_index(drop=True)
        return rows.assign(worth=np.tile(values, len(labels)), p_best=chances.transpose(0, 2, 1).ravel())

    def value_of_information(self) -> pd.DataFrame:
        """How much better the choice would be expected to do, were a `source` of uncertainty known before choosing.

        The sources are `all`, each uncertain CPT under its node's name, and each parameter under its dotted key. The
        `value` is in net benefit where the outcome has a worth, and otherwise in the outcome's own units. Its
        `standard_error` counts the luck of the draws and of the replicates.
        """
        return self._information.copy()

    @cached_property
    def _information(self) -> pd.DataFrame:
        from bnsoc.analysis.information import information_values

        count, variants = len(self.study.policy_names), self.study.variants
        if not self._has_draws:
            raise BnsocError("the study has no `uncertainty`, so there is nothing to learn")
        if count < 2:
            raise BnsocError("information is worth something only for a choice: give the study two or more `policies`")
        points = (merits for one in self.payoffs() for merits in one.merits)
        rows = [
            (first, source, *estimate)
            for first, merits in zip(range(0, len(variants), count), points, strict=True)
            for source, estimate in information_values(merits, variants[first : first + count]).items()
        ]
        numbers, sources, values, errors = map(list, zip(*rows, strict=True))
        labels = self.reader.labels.drop(columns="policy").iloc[numbers].reset_index(drop=True)
        return labels.assign(source=sources, value=values, standard_error=errors)

    def spread(self) -> pd.DataFrame:
        """How much of the spread comes from what is drawn, and how much from chance in one run.

        The baseline's row is about its outcome, and the others' about their difference from it.
        """
        if not self.study.spec.uncertainty:
            raise BnsocError("the study has no `uncertainty`, so all its spread is chance")
        return self._by_point([comparison.spread(outcomes) for one in self.payoffs() for outcomes in one.outcomes])

    def sweep_effects(self) -> pd.DataFrame:
        """For each swept key, how far its values move the mean outcome, on average over the other keys."""
        means, rows = self._comparison, []
        for key in self.study.spec.sweep:
            for policy, own in means.groupby("policy", observed=True):
                by_value = own.groupby(key, observed=True)["mean"].mean().dropna()
                if by_value.empty:
                    rows.append((policy, key, np.nan, None, None))
                elif moved := span(by_value):
                    rows.append((policy, key, moved, by_value.idxmin(), by_value.idxmax()))
                else:
                    rows.append((policy, key, 0.0, by_value.index[0], by_value.index[0]))
        effects = pd.DataFrame(rows, columns=["policy", "key", "range", "lowest_at", "highest_at"], dtype=object)
        return effects.astype({"range": float}).sort_values("range", ascending=False, kind="stable", ignore_index=True)

    def seedings(self) -> pd.DataFrame:
        """A row for each seeding of each policy and point: the mean agents that it `asked` for and `reached`."""
        asked, reached = self.reader.means("asked"), self.reader.means("reached")
        counts = np.reshape([list(asked.values()), list(reached.values())], (2, -1, len(self.study.variants)))
        variant, key = np.nonzero(~np.isnan(counts[0].T))
        rows = self.reader.labels.iloc[variant].reset_index(drop=True)
        keys = np.array(list(asked), str)[key]
        return rows.assign(seeding=keys, asked=counts[0, key, variant], reached=counts[1, key, variant])

    def agents(self, policy: str | None = None) -> pd.DataFrame:
        """The last state, an agent a row, in every replicate. It needs `record: {agents: true}`.

        Args:
            policy: One policy's name; by default all.
        """
        return as_frame(list(long_tables.agent_columns(self.reader, self._recorded("agents", policy))))

    def agent_chunks(self) -> Iterator[pd.DataFrame]:
        """The rows of `agents()` a batch at a time."""
        return (
            as_frame([columns]) for columns in long_tables.agent_columns(self.reader, self._recorded("agents", None))
        )

    def history(self, policy: str | None = None) -> pd.DataFrame:
        """A row for each start and each change of a tracked node. It needs `record: {history: true}`.

        Args:
            policy: One policy's name; by default all.
        """
        return as_frame(list(long_tables.history_columns(self.reader, self._recorded("history", policy))))

    def history_chunks(self) -> Iterator[pd.DataFrame]:
        """The rows of `history()` a batch at a time."""
        return (
            as_frame([columns]) for columns in long_tables.history_columns(self.reader, self._recorded("history", None))
        )

    def agent(
        self,
        which: int | str | None = None,
        policy: str | None = None,
        replicate: int = 0,
        draw: int = 0,
        point: int = 0,
        *,
        position: int | None = None,
    ) -> Agent:
        """One agent at the end of one run. It needs `record: {agents: true}`.

        Args:
            which: Its id, or its position. A number that is the id of one agent and the position of another is refused.
            policy: By default the baseline.
            replicate: Numbered from 0.
            draw: With `uncertainty`, numbered from 0.
            point: Of the sweep, numbered from 0.
            position: In place of `which`, its position from 0, whatever the ids are.
        """
        if (which is None) == (position is None):
            raise BnsocError("give the agent's id or its `position`, and not both")
        candidates = self._recorded("agents", policy or self.study.policy_names[0])
        number = candidates[_within(point, len(candidates), "point of the sweep")]
        variant = self.study.variants[number]
        position = position if which is None else _position_of(which, variant.population.ids)
        position = _within(position, variant.population.size, "agent")
        replicate, draw = _within(replicate, variant.replicates, "replicate"), _within(draw, variant.draws or 1, "draw")
        batch = next(
            one for one in self.reader.plan.batches_of(number) if draw in one.draws and replicate in one.replicates
        )
        record = self.reader.own_part(number, batch, "traits", "agents", "states", "observed", "weighted", "cut")
        at = draw - batch.draws.start, replicate - batch.replicates.start, position
        own = BatchRecord.from_entries(
            (section, name, values[tuple(map(min, at, np.subtract(values.shape, 1)))][None])
            for section, name, values in record.entries()
        )
        return Agent.from_record(position, own, staged([variant], [draw], [replicate])[1])

    def _recorded(self, key: str, policy: str | None) -> list[int]:
        if not getattr(self.study.spec.record, key):
            kept = "the agents were" if key == "agents" else "the history was"
            raise BnsocError(f"{kept} not kept: run the study with `record: {{{key}: true}}`")
        policy = policy and match(policy, self.study.policy_names, "a policy")
        return [number for number, variant in enumerate(self.study.variants) if policy in (None, variant.policy)]

    def outcomes(self, variant: int) -> Floats:
        """The outcome of each run of one of `study.variants`, as an array (draws, replicates).

        Args:
            variant: Its position.
        """
        self._criterion()
        return next(iter(self.reader.gather(variant, "outcome").values()))

    @internal
    def payoffs(self, criterion: Outcome | None = None) -> Iterator[Payoffs]:
        """Each run's outcome and cost as arrays, for a stretch of the sweep's points at a time.

        Args:
            criterion: By default the study's `outcome`.
        """
        return read_payoffs(self.reader, criterion or self._criterion(), len(self.study.policy_names))

    def _criterion(self, **changes: object) -> Outcome:
        return chosen_criterion(self.reader, self.study.spec.outcome, **changes)

    @property
    def _has_draws(self) -> bool:
        return self.study.spec.uncertainty is not None

    def _by_point(self, parts: Sequence[Mapping[str, Floats]]) -> pd.DataFrame:
        columns = dict(self.reader.label_columns)
        for name in parts[0]:
            columns[name + "_" * (name in columns)] = np.concatenate([part[name] for part in parts], axis=None)
        return pd.DataFrame(columns)


def _position_of(which: int | str, ids: pd.Index | None) -> Any:
    if ids is None or str(which) not in ids:
        if isinstance(which, str):
            raise BnsocError(f"no agent has the id {which!r}")
        return which
    position = ids.get_loc(str(which))
    if not isinstance(which, str) and which != position and 0 <= which < len(ids):
        raise BnsocError(
            f"{which} is the id of one agent and the position of another: write '{which}' or position={which}"
        )
    return position


def _within(position: Any, count: int, what: str) -> int:
    if not 0 <= position < count:
        raise BnsocError(f"there is no {what} {position}: they are numbered from 0 to {count - 1}")
    return int(position)
