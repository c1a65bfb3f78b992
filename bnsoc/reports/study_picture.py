"""A study's graphs, coloured by who was reached and when."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import listing
from bnsoc.graphs.influence import Influence
from bnsoc.graphs.kinds import Random
from bnsoc.reports.canvas import MAX_PANELS, grid_of
from bnsoc.reports.graph_picture import GraphPicture
from bnsoc.simulation.recording import Recording, simulate
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.variants import Variant


class _View(NamedTuple):
    title: str
    graph: Influence
    since: Floats | None


def draw_study(study: ResolvedStudy) -> Figure:
    """Draw a study's graphs, with when each agent was reached or changed, in the first replicate of each policy.

    Args:
        study: The study.
    """
    views: dict[tuple[str, Influence, bytes], tuple[_View, list[str]]] = {}
    for variant in study.first_point:
        for view in _views(variant):
            key = view.title, view.graph, b"" if view.since is None else view.since.tobytes()
            views.setdefault(key, (view, []))[1].append(variant.policy)
    if not views:
        raise BnsocError("the study has no graphs to draw")
    shown = list(views.values())[:MAX_PANELS]
    pictures = {graph: GraphPicture(graph) for graph in {view.graph for view, _ in shown}}
    last = max((int(np.nan_to_num(view.since).max()) for view, _ in shown if view.since is not None), default=0)
    panels = []
    for view, policies in shown:
        heading = "" if len(policies) == len(study.policy_names) else f"{listing(policies, 2)}: "
        panels.append(pictures[view.graph].panel(heading + view.title, view.since, last))
    return grid_of(panels, size=(4.3, 3.7))


def _views(variant: Variant) -> Iterator[_View]:
    world, channels = variant.world(), variant.behaviour.channels()
    if not channels:
        yield from (_View(name, graph, None) for name, graph in world.graphs.items())
        return
    everyone = Random().build(world.agents)
    record = simulate(variant.behaviour, world, Recording([variant.steps], agents=True))
    for column, names in channels.items():
        subject = column.removesuffix(".since").replace(".changed", "'s first change")
        for name in names or world.graphs:
            yield _View(f"{subject} over {name}", world.graphs[name], record.agents[column][0, 0])
        if not world.graphs:
            yield _View(subject, everyone, record.agents[column][0, 0])
