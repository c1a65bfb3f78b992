"""Find, before a long run, the faults that show only once a rule has started."""

from __future__ import annotations

from typing import TYPE_CHECKING

from bnsoc.core.errors import Problems
from bnsoc.core.names import match
from bnsoc.simulation.recording import outcome_name
from bnsoc.simulation.reducing import Reducer
from bnsoc.simulation.rule import optional, trajectory

if TYPE_CHECKING:
    from bnsoc.studies.study import Study


def rehearse(study: Study) -> None:
    """Take step 0 of one replicate of each variant, and hold the outcome and the plots against its measures."""
    problems, names = Problems(), dict[str, None]()
    for variant in study.variants:
        world = variant.world()
        _, state = next(trajectory(variant.rule, world))
        measures, reducer = variant.rule.observe(state), Reducer(world, (), None)
        names |= dict.fromkeys(measures)
        with problems.gather():
            outcome_name(variant.recording, measures)
            for name, measure in measures.items():
                reducer.mean(name, measure)
        for plot in (plot for plot in study.figures or () if plot.kind != "curves"):
            with problems.gather(study.place("plots"), "plots: "):
                plot.require_columns(optional(variant.rule, "agent_columns", {}, state))
    for plot in (plot for plot in study.plots or () if plot.measure):
        with problems.gather(study.place("plots"), "plots: "):
            match(plot.measure, names, "a measure of this study")
    problems.raise_any()
