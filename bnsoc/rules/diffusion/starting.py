"""Step 0 of the tracked nodes: what is drawn once above them, the starts and the first seeds."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from bnsoc.bayes.relevance import arcs_of, beyond
from bnsoc.core.arrays import Ints, code_type
from bnsoc.rules.diffusion.campaign import Campaign
from bnsoc.rules.diffusion.carriers import Carriers
from bnsoc.rules.diffusion.track import FREE, Track
from bnsoc.rules.diffusion.wiring import Wiring
from bnsoc.simulation.agent_network import AgentNetwork, switch_name
from bnsoc.simulation.causes import earlier_name
from bnsoc.simulation.entries import Entries, Known
from bnsoc.simulation.sampling import draw_states, posterior_of
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.traits import draw_traits, recoded
from bnsoc.simulation.world import World


def lasting_entries(wiring: Wiring, world: World, rng: Streams) -> dict[str, Known]:
    """The world's, and what is drawn once because a tracked node lies below: blanks, and traits that policies move."""
    model = world.agent_network()
    lasting = _without_impossible_starts(wiring, model, world.lasting(model))
    above = beyond(arcs_of(world.network.nodes), wiring.tracked)
    for node in sorted((world.population.blanks & above) - model.reading.below - wiring.tracked.keys()):
        name = earlier_name(node) if node in model.reading.earlier else node
        lasting[name] = Known(draw_states(world, model, name, lasting, {}, rng.uniform(f"blank {node}")))
    for node in sorted(wiring.moved_once()):
        lasting[node] = Known(draw_states(world, model, node, lasting, {}, rng.uniform(f"present {node}")))
    return lasting


def _without_impossible_starts(wiring: Wiring, model: AgentNetwork, lasting: dict[str, Known]) -> dict[str, Known]:
    """A start that no step could give before the study, such as an adoption that needs a message, tells of no cause."""
    world, nodes = wiring.world, model.network.nodes
    names = (name for name in map(earlier_name, wiring.tracked_names) if name in lasting)
    doubted = {name: lasting.pop(name) for name in names if not nodes[name].table.probabilities.all()}
    for name, answer in doubted.items():
        posterior = posterior_of(world, model, name, lasting, {}, answer.codes.shape)
        impossible = np.take_along_axis(posterior, answer.codes[None], axis=0)[0] == 0
        lasting[name] = Known(np.where(impossible, np.int8(FREE), answer.codes), blanks=True)
    return lasting


def start_tracks(
    wiring: Wiring,
    campaigns: Mapping[str, Sequence[Campaign]],
    messages: Sequence[Carriers],
    heard: Callable[[], Entries],
    lasting: Mapping[str, Known],
    rng: Streams,
) -> dict[str, Track]:
    """Starts are drawn in turn. A node or a message is seeded as soon as all that its targets read has its start."""
    world, shown, held = wiring.world, wiring.world.script(0), wiring.world.population.set_nodes
    starts = {**_given_starts(wiring, rng), **shown}
    tracks = {
        name: Track(name, wiring.nodes[name], wiring.tracked[name].keeps, campaigns[name], starts[name], world.steps)
        for name in wiring.tracked_names
    }
    undrawn = [name for name in tracks if wiring.tracked[name].drawn]
    drawn_among = {name: starts[name] == FREE for name in undrawn}
    waiting: list[Carriers | Track] = [*messages, *(one for one in tracks.values() if one.name not in held)]
    unchanged = frozenset(undrawn) - world.agent_network().reading.below - world.causes.rewritten
    while True:
        for one in list(waiting):
            needs = [node for campaign in one.campaigns if campaign.is_due(0) for node in campaign.needs]
            if not {*needs, *([one.name] if isinstance(one, Track) else [])} & {*undrawn}:
                one.seed(rng, starts)
                waiting.remove(one)
        if not undrawn:
            break
        name, moving = undrawn.pop(0), dict(heard())
        for other, track in tracks.items():
            if other != name and other not in (*undrawn, *held):
                free = drawn_among.get(other, np.zeros(track.states.shape, bool))
                free = free if track.forced is None else free & (track.forced == FREE)
                moving |= {other: Known(track.states), switch_name(other): Known((~free).view(np.int8))}
        model = world.agent_network(switched=frozenset(tracks), unchanged=unchanged)
        drawn = draw_states(world, model, name, lasting, moving, rng.uniform(f"start {name}"))
        np.copyto(starts[name], drawn, where=drawn_among[name])
    for name, track in tracks.items():
        track.states = shown.get(name, track.states)  # a history's starts are those after the seeds
        track.begin()
    return tracks


def _given_starts(wiring: Wiring, rng: Streams) -> dict[str, Ints]:
    """By the policy, a trait or `start`; FREE where it is to be drawn."""
    world = wiring.world
    written = {f"start {name}": own.keys.start for name, own in wiring.tracked.items() if own.keys.start and own.starts}
    drawn = draw_traits(written, rng, {name: one for name, one in world.population.generated.items() if one.balanced})
    starts = {}
    for name, own in wiring.tracked.items():
        kind = code_type(len(wiring.nodes[name].states))
        if own.starts:
            starts[name] = recoded(drawn[f"start {name}"], np.array([own.starts], kind))
        else:
            starts[name] = np.full((world.runs, world.agents), FREE, kind)
        if (given := world.interventions.get(name, world.evidence.get(name))) is not None:
            np.copyto(starts[name], given, where=given != FREE)
    return starts
