"""Drawing agents' states from their posteriors."""

from collections.abc import Mapping

import numpy as np

from bnsoc.bayes.outputs import Output
from bnsoc.core.arrays import Floats, Ints, code_type
from bnsoc.simulation.agent_network import AgentNetwork
from bnsoc.simulation.beliefs import Beliefs
from bnsoc.simulation.entries import Entries, Known
from bnsoc.simulation.reasoner import Reasoner
from bnsoc.simulation.streams import pick_states
from bnsoc.simulation.world import World


def posterior_of(
    world: World, model: AgentNetwork, node: str, lasting: Mapping[str, Known], moving: Entries, shape: tuple[int, int]
) -> Floats:
    """(states, *shape), for a question that is asked once."""
    states = len(model.network.nodes[node].states)
    outputs = [Output.of_state(node, position, states) for position in range(states)]
    beliefs = Beliefs(Reasoner(model, outputs, lasting, shape, shape[1] * world.study_replicates), moving)
    return np.stack([beliefs[output] for output in outputs])


def draw_states(
    world: World, model: AgentNetwork, node: str, lasting: Mapping[str, Known], moving: Entries, draws: Floats
) -> Ints:
    """A state for each of the uniform `draws`. Luck goes to the states by name."""
    order = np.argsort(model.network.nodes[node].states)
    posterior = posterior_of(world, model, node, lasting, moving, draws.shape)
    return order.astype(code_type(len(order)))[pick_states(np.moveaxis(posterior[order], 0, -1), draws)]
