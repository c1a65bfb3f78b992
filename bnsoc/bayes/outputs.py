"""What is reported of a node: its expected score, or the probability of one state."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from bnsoc.bayes.node import Node
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import find, match


class Output(NamedTuple):
    node: str
    weights: tuple[float, ...]

    @classmethod
    def of_state(cls, node: str, position: int, states: int) -> "Output":
        return cls(node, (0.0,) * position + (1.0,) + (0.0,) * (states - position - 1))

    def of(self, posterior: Floats) -> Floats:
        """From an array (states, cases). The terms are added in one order, so that no case depends on another."""
        terms = [weight * row for weight, row in zip(self.weights, posterior, strict=True) if weight]
        return sum(terms[1:], terms[0]) if terms else 0 * posterior[0]


def state_output(nodes: Mapping[str, Node], node: object, state: object) -> Output:
    """The probability of one state of a node, as an output that `Beliefs` can work out.

    Args:
        nodes: A network's `nodes`.
        node: The node's name.
        state: The state's.
    """
    name = match(node, nodes, "a node")
    states = nodes[name].states
    return Output.of_state(name, states.index(match(state, states, f"a state of {name}")), len(states))


def outputs_of(nodes: Mapping[str, Node], names: Iterable[str], probabilities: bool = False) -> dict[str, Output]:
    """A node's score under its name or, without scores, a "Node=state" for each state."""
    outputs = {}
    for name in names:
        node = nodes[name]
        if node.scores is not None:
            outputs[name] = Output(name, node.scores)
        if node.scores is None or probabilities:
            outputs.update({f"{name}={state}": state_output(nodes, name, state) for state in node.states})
    return outputs


def split_setting(text: str, nodes: Mapping[str, Node]) -> tuple[str, str]:
    """NODE=VALUE, where either may itself hold an equals sign."""
    cuts = [position for position, letter in enumerate(text) if letter == "="]
    if not cuts:
        raise BnsocError(f"expected NODE=VALUE, not {text!r}")
    cut = next((cut for cut in cuts if find(text[:cut], nodes)), cuts[0])
    return match(text[:cut], nodes, "a node"), text[cut + 1 :]


def named_output(nodes: Mapping[str, Node], text: str) -> tuple[str, Output]:
    """The output that NODE or NODE=STATE stands for, under its exact name."""
    if "=" in text and find(text, nodes) is None:
        output = state_output(nodes, *split_setting(text, nodes))
        return f"{output.node}={nodes[output.node].states[output.weights.index(1)]}", output
    name = match(text, nodes, "a node")
    scores = nodes[name].scores
    if scores is None:
        raise BnsocError(f"{name} has no scores: name one of its states, as in {name}={nodes[name].states[0]}")
    return name, Output(name, scores)
