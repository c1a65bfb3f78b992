"""The slopes of an output for every written CPT entry, and which rows are worth an expert's time."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import Cases, Settings, encode
from bnsoc.bayes.doubts import NEGLIGIBLE, row_doubts
from bnsoc.bayes.network import Network
from bnsoc.bayes.outputs import Output, named_output, outputs_of
from bnsoc.bayes.slopes import Slopes, Source, slopes_from, sources_of, summarised
from bnsoc.bayes.uncertainty import require_confidence
from bnsoc.bayes.written import estimates, row_path
from bnsoc.core.arrays import Floats, Ints
from bnsoc.core.display import Displayable
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import counted, listing

ASSUMED_CONFIDENCE = 10.0


@dataclasses.dataclass(frozen=True, eq=False)
class Sensitivity(Displayable):
    """The change in an output per unit of each written CPT entry, the rest of its row keeping their proportions."""

    network: Network
    """The network, or in a study the rival's."""
    output: str
    """What is followed, in words."""
    value: float
    """The output, at the numbers where the slopes are taken."""
    by_source: Sequence[Slopes]
    """The slopes as arrays; `table` is easier to read."""
    confidence: float | None = None
    """For the rows that state none."""
    policies: tuple[str, str] | None = None
    """In a study, the rival (by default the baseline) and the policy that is held against it."""
    value_error: float | None = None
    """The standard error of `value`, in a study with several replicates."""
    break_even: float = 0.0
    """The difference in outcome at which the two policies are equally good, with the rival's as it is."""
    net: "Sensitivity | None" = None
    """Where the outcome has a worth, the same for the difference in net benefit, which then decides the choice."""

    @cached_property
    def assumes_confidence(self) -> bool:
        """With no confidence given anywhere, every row is doubted alike."""
        stated = (one.source.written.confidence for one in self.by_source)
        return self.confidence is None and all(np.isnan(confidence).all() for confidence in stated)

    @property
    def rows(self) -> int:
        """How many written rows there are."""
        return sum(len(one.source.numbers) for one in self.by_source)

    @property
    def exact_rows(self) -> int:
        """How many of them have no confidence, and so count as exact."""
        return sum(int(np.isnan(self._confidence(one.source)).sum()) for one in self.by_source)

    @property
    def slopes(self) -> dict[str, Floats]:
        """For each node, the slopes of its written rows: in the shape of its table, unless it has a compact form."""
        return {
            source.node: means if source.written.form else means.reshape(*source.written.shape, -1)
            for source, means, _ in reversed(self.by_source)
        }

    @property
    def table(self) -> pd.DataFrame:
        """An entry a row, steepest first: `node`, `row`, `state`, `value`, `slope` and, if noisy, `standard_error`."""
        labels = [
            (source.node, label, state)
            for source, _, _ in self.by_source
            for label in [_row_label(source, row) for row in source.numbers.tolist()]
            for state in source.written.states
        ]
        columns = dict(zip(("node", "row", "state"), np.array(labels, object).T, strict=True))
        arrays = zip(*((one.source.written.rows, one.means, one.errors) for one in self.by_source), strict=True)
        for name, values in zip(("value", "slope", "standard_error"), arrays, strict=False):
            if values[0] is not None:
                chosen = (own[one.source.numbers].ravel() for own, one in zip(values, self.by_source, strict=True))
                columns[name] = np.concatenate(list(chosen)) + 0.0
        order = np.argsort(-np.abs(columns["slope"]).round(12), kind="stable")
        return pd.DataFrame({name: values[order] for name, values in columns.items()})

    def rows_to_ask_about(self, count: int = 5) -> pd.DataFrame:
        """Written rows by `doubt`: the standard deviation that a row's uncertainty gives the output, to first order.

        `low` and `high` are the output at the ends of the row's plausible range, `where` is its file and line, and
        `key` its dotted key. A study adds `doubt_error`, and `flips`: whether the better of the two policies changes
        within that range. With a worth, `net_doubt`, `net_low` and `net_high` are the same for the difference in net
        benefit, and they decide the order and `flips`.

        Args:
            count: How many rows to give, at most.
        """
        return self._labelled(self._doubts.head(count))

    def flips(self) -> pd.DataFrame:
        """Every row for which a plausible change flips the choice between two policies, as in `rows_to_ask_about`."""
        return self._labelled(self._doubts[self._doubts["flips"]] if self.policies else self._doubts.head(0))

    def remarks(self) -> list[str]:
        """Sentences on what the ranking counts, how noisy it is, and whether a row can flip the choice."""
        if self.net:
            return self.net.remarks()
        said, doubts = [], self._doubts
        if self.assumes_confidence:
            said.append(f"No row states a confidence, so each counts as {ASSUMED_CONFIDENCE:g} cases.")
        elif self.exact_rows:
            said.append(
                f"Rows that state no confidence count as exact, and are not asked about: {self.exact_rows:,} of "
                f"{self.rows:,}. --confidence N doubts them too."
            )
        if copied := [f"{name} ({len(nodes)})" for name, nodes in estimates(self.network).items() if len(nodes) > 1]:
            said.append(f"The copies of a part are summed, under the first one's name: {listing(copied, 5)}.")
        if self.policies and self.value_error is None:
            said.append("With one replicate, the error of this ranking is unknown.")
        elif self.policies and len(doubts) > 1:
            doubt, error = (doubts[column].to_numpy()[:5] for column in ("doubt", "doubt_error"))
            if (close := np.flatnonzero(-np.diff(doubt) < 2 * np.hypot(error[1:], error[:-1]))).size:
                said.append(
                    f"From place {close[0] + 1} on, chance could change this order; more replicates would sharpen it."
                )
        if self.policies and len(doubts):
            choice, flips = "the choice between {} and {}".format(*self.policies), int(doubts["flips"].sum())
            said.append(
                f"A plausible change to {'any one of ' * (flips > 1)}{counted(flips, 'row')} flips {choice}."
                if flips
                else f"No plausible change to a single row flips {choice}."
            )
            if abs(self.value - self.break_even) < 2 * (self.value_error or 0):
                said.append("The difference between the two is itself within its error from chance.")
        return said

    def _confidence(self, source: Source) -> Floats:
        stated = source.written.confidence[source.numbers]
        default = ASSUMED_CONFIDENCE if self.assumes_confidence else self.confidence
        return np.where(np.isnan(stated), default or np.nan, stated)

    @cached_property
    def _doubts(self) -> pd.DataFrame:
        """The rows that give any doubt, most first."""
        doubts, deciding = self._by_row, (self.net or self)._by_row
        if self.net:
            of_net = {f"net_{name}": deciding[name] for name in ("doubt", "low", "high")}
            doubts = doubts.drop(columns="flips").assign(**of_net, flips=deciding["flips"])
        order = np.argsort(-deciding["doubt"].round(14).to_numpy(), kind="stable")
        doubted = ((doubts["doubt"] > NEGLIGIBLE) | (deciding["doubt"] > NEGLIGIBLE)).to_numpy()
        return doubts.iloc[order[doubted[order]]].reset_index(drop=True)

    @cached_property
    def _by_row(self) -> pd.DataFrame:
        doubts = row_doubts(self.by_source, [self._confidence(one.source) for one in self.by_source])
        low, high = self.value + doubts["low"], self.value + doubts["high"]
        doubts = doubts.assign(low=low, high=high, flips=(low < self.break_even) & (high > self.break_even))
        return doubts.drop(columns=["doubt_error"] * (self.value_error is None) + ["flips"] * (self.policies is None))

    def _labelled(self, doubts: pd.DataFrame) -> pd.DataFrame:
        rows = [(self.by_source[one].source, row) for one, row in zip(doubts["source"], doubts["number"], strict=True)]
        table = doubts.drop(columns=["source", "number"]).reset_index(drop=True)
        table.insert(0, "node", [source.node for source, _ in rows])
        table.insert(1, "row", [_row_label(source, row) for source, row in rows])
        return table.assign(
            where=[str(source.written.place_of(row) or "") for source, row in rows],
            key=[".".join(["cpts", source.node, *row_path(source.written, row)]) for source, row in rows],
        )


def _row_label(source: Source, row: int) -> str:
    name = source.written.names[row]
    return f"{name} (in {source.policy})".strip() if source.policy else name


def network_sensitivity(
    network: Network, output: str | None = None, evidence: Settings = None, confidence: float | None = None
) -> Sensitivity:
    """The exact slopes of one output of a network.

    Args:
        network: The network whose written CPT entries are moved.
        output: `NODE` for its score, or `NODE=STATE`. It may be left out where the network has only one.
        evidence: The state of each observed node.
        confidence: The cases that a row is worth where it states none.
    """
    require_confidence(confidence)
    if output is None:
        choices = outputs_of(network.nodes, network.outputs)
        if len(choices) != 1:
            raise BnsocError(f"say which output to follow (--output): {listing(choices)}")
        (output,) = choices
    name, chosen = named_output(network.nodes, output)
    case = encode(network.nodes, 1, {}, evidence)
    value = float(chosen.of(network.posteriors(case, (chosen.node,))[chosen.node])[0])
    if np.isnan(value):
        raise network.impossible(case, 0)
    by_entry = derivatives(network, case, np.ones(1), chosen)
    slopes = [summarised(source, slopes_from(source, [by_entry])) for source in sources_of([network])]
    return Sensitivity(network, name, value, slopes, confidence)


def derivatives(
    network: Network, cases: Cases, shares: Floats, output: Output, samples: Ints | None = None
) -> dict[str, Floats]:
    """Of sum(shares * output) by every entry, for each of the `samples` that the cases belong to, in two passes.

    With the output's weights scaled into 1..2 and entered as a likelihood, the scaled output is P(with) / P(without).
    """
    weights = np.array(output.weights)
    span = float(np.ptp(weights)) or 1.0
    scaled = 1 + (weights - weights.min()) / span
    value = scaled @ network.posteriors(cases, (output.node,))[output.node]
    plain = cases.weights.get(output.node, np.ones((1, len(weights))))
    blanks = cases.blanks | ({output.node} & cases.observed.keys())
    passes = [
        network.engine.log_derivatives(
            dataclasses.replace(cases, weights={**cases.weights, output.node: rows}, blanks=blanks),
            shares * value * span,
            samples,
        )[0]
        for rows in (plain * scaled / 2, plain)
    ]
    return {node: passes[0][node] - passes[1][node] for node in network.nodes}
