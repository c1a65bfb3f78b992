"""The rule protocol and the step loop."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Protocol, TypeVar

from bnsoc.bayes.network import Network
from bnsoc.core.errors import BnsocError
from bnsoc.core.names import brief
from bnsoc.core.parameters import plain
from bnsoc.simulation.beliefs import Measures
from bnsoc.simulation.streams import Streams
from bnsoc.simulation.world import World

State = TypeVar("State")


class Rule(Protocol[State]):
    """A rule holds parameters only. State arrays lead with (runs, agents).

    A rule's `network`, if it has one, is loaded by the study and comes back as `world.network`. These methods are
    optional:

    - `check(world)` raises BnsocError before the run.
    - `explain(world)` and `diagnose(world)` give lines of text, for each run and for `bnsoc check`.
    - `agent_columns(state)` gives more (runs, agents) arrays for `Result.agents()` and for figures.
    - `beliefs(state)` gives the `Beliefs` that `Agent.query()` starts from.
    - `has_feedback()` is False if the network's numbers reach nothing but `Expected` measures.
    - `effort(world)` is the cost of an agent's step, where 1 is a few nanoseconds. It sizes the batches.
    - `channels()` maps each of those columns that holds a step of arrival to its graphs, for `bnsoc draw`.
    - `network_key()` says under which dotted key the network is named, where `network` is a property.
    - `default_plots()` gives what a study's `plots` would.
    """

    def start(self, world: World, rng: Streams) -> State: ...

    def step(self, state: State, world: World, rng: Streams) -> State:
        """May update the state in place."""

    def observe(self, state: State) -> Measures:
        """(runs, agents) arrays are averaged, leaving out masked entries; (runs,) arrays are kept."""


def is_rule(candidate: Any) -> bool:
    return all(callable(getattr(candidate, method, None)) for method in ("start", "step", "observe"))


def optional(rule: Any, method: str, default: Any, *arguments: Any) -> Any:
    """The result of one of a rule's optional methods."""
    found = getattr(rule, method, None)
    return found(*arguments) if callable(found) else default


def trajectory(rule: Rule[State], world: World) -> Iterator[tuple[int, State]]:
    rng = world.streams()
    state = rule.start(world, rng)
    yield 0, state
    for step in range(1, world.steps + 1):
        rng.step = step
        state = rule.step(state, world, rng)
        if state is None:
            raise BnsocError(f"{type(rule).__name__}.step must return the state")
        yield step, state


def _network(value: Any) -> Network | str:
    if not isinstance(value, Network | str | Path):
        raise BnsocError(f"expected a network's file or bundled name, not {brief(value)}")
    return value if isinstance(value, Network) else str(value)


NetworkName = Annotated[Network | str, plain(_network, str)]
