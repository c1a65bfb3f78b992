import itertools
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import bnsoc
from bnsoc.files.bundled import bundled
from bnsoc.simulation.traits import draw_traits
from tests.support import refusal


def test_a_draw_depends_on_its_own_coordinates_alone():
    draws = bnsoc.Streams(5, range(4), 10).uniform("a")
    assert_array_equal(bnsoc.Streams(5, [2], 30).uniform("a")[0, :10], draws[2])
    later = bnsoc.Streams(5, range(4), 10)
    later.step = 1
    others = [
        later.uniform("a"),
        bnsoc.Streams(6, range(4), 10).uniform("a"),
        bnsoc.Streams(5, range(4), 10).uniform("b"),
    ]
    assert len(np.unique([draws, *others])) == 160


def test_draws_have_their_distributions_and_are_uncorrelated():
    rng = bnsoc.Streams(1, range(300), 300)
    uniform = rng.uniform("u")
    assert stats.kstest(uniform.ravel(), "uniform").pvalue > 0.001
    assert stats.kstest(rng.normal("n").ravel(), "norm").pvalue > 0.001
    for a, b in ((uniform[1:], uniform[:-1]), (uniform[:, 1:], uniform[:, :-1]), (uniform, rng.uniform("v"))):
        assert abs(np.corrcoef(a.ravel(), b.ravel())[0, 1]) < 4 / 300


@pytest.mark.parametrize("count", [1, 2, 5, 13, 14, 200])
def test_choice_inverts_the_cumulative_weights(count):
    rng, weights = bnsoc.Streams(1, range(2), 3000), np.arange(count) % 3 + (np.arange(count) == count // 2)
    assert_array_equal(
        rng.choice("c", weights), np.searchsorted(weights.cumsum() / weights.sum(), rng.uniform("c"), "right")
    )


@pytest.mark.parametrize("sizes", [(3, 3), (2, 4, 3), (4, 2, 6, 2)])
@pytest.mark.parametrize("agents", [5, 90, 97, 192])
def test_balanced_traits_are_even_and_crossed(sizes, agents):
    traits = {f"T{at}": bnsoc.Trait(balanced=list(range(size))) for at, size in enumerate(sizes)}
    drawn = draw_traits(traits, bnsoc.Streams(0, range(3), agents))
    for run in range(3):
        for codes, size in zip(drawn.values(), sizes, strict=True):
            assert np.ptp(np.bincount(codes[run], minlength=size)) <= 1
        cells = np.ravel_multi_index([codes[run] for codes in drawn.values()], sizes)
        assert np.ptp(np.bincount(cells, minlength=math.prod(sizes))) <= 1


def test_balanced_agents_are_placed_at_random():
    drawn = draw_traits({"T": bnsoc.Trait(balanced=list("abc"))}, bnsoc.Streams(0, range(6000), 3))["T"]
    counts = [(drawn == order).all(axis=1).sum() for order in itertools.permutations(range(3))]
    assert stats.chisquare(counts).pvalue > 0.001


def test_shares_and_normal_traits():
    traits = {
        "S": bnsoc.Trait(shares={"a": "20%", "b": 0.8}),
        "N": bnsoc.Trait(normal={"mean": 1, "sd": 2}, states=list("xyz"), cuts=[0, 2.5]),
    }
    drawn = draw_traits(traits, bnsoc.Streams(0, [0], 100_000))
    assert drawn["S"].mean() == pytest.approx(0.8, abs=0.005)
    assert_allclose(
        np.bincount(drawn["N"][0]) / 100_000, np.diff(stats.norm(1, 2).cdf([-np.inf, 0, 2.5, np.inf])), atol=0.006
    )


@pytest.mark.parametrize("name", bundled("studies"))
def test_every_bundled_rule_keeps_the_contract(name):
    study = bnsoc.Study.load(name, {"sweep": None})
    agents = min(study.variants[0].population.size, 100)
    graphs = {key: {"kind": "random", "degree": 4} if one.kind == "file" else one for key, one in study.graphs.items()}
    bnsoc.check_rule(study.rule, agents=agents, graphs=graphs, traits=study.traits, steps=4, replicates=3)


class Walk(bnsoc.Parameters):
    fault: str = ""

    def start(self, world, rng):
        return np.zeros((world.runs, world.agents))

    def step(self, state, world, rng):
        moves = np.random.random(state.shape) if self.fault == "global" else rng.normal("move")  # noqa: NPY002
        return state + moves - (moves.mean() if self.fault == "mixes runs" else 0)

    def observe(self, state):
        state += self.fault == "observe"
        return {"place": state[0] if self.fault == "shape" else state}


@pytest.mark.parametrize(
    ("fault", "message"), [("global", "global random"), ("mixes runs", "the batch"), ("observe", "must not change")]
)
def test_the_contract_test_finds_faults(fault, message):
    bnsoc.check_rule(Walk())
    with pytest.raises(AssertionError, match=message):
        bnsoc.check_rule(Walk(fault=fault))


def test_the_contract_test_takes_its_agents_from_a_given_graph():
    with pytest.raises(AssertionError, match="the batch"):
        bnsoc.check_rule(Walk(fault="mixes runs"), graphs={"g": bnsoc.graphs.Gamma(matrix=np.ones((5, 5)))})


def test_a_measure_of_the_wrong_shape_is_named():
    assert "'place' must be numbers of shape" in refusal(bnsoc.Study(agents=5, rule=Walk(fault="shape"), steps=1).run)


def test_running_touches_no_global_generator():
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    bnsoc.Study.load("vaccine", {"replicates": 2, "uncertainty": {"draws": 2}}).run().compare()
    assert_array_equal(np.random.get_state()[1], before)  # noqa: NPY002


class Prior(bnsoc.Rule):
    network: str = "vaccine"

    def start(self, world, rng):
        return np.full(world.runs, world.network.tables["Trust"].probabilities[0])

    def step(self, state, world, rng):
        return state

    def observe(self, state):
        return {"trust": state}


@pytest.mark.parametrize(
    ("method", "value", "message"),
    [
        ("has_feedback", False, "the CPTs reach more than"),
        ("varies_by_run", True, "other than through `Beliefs`"),
        ("has_feedbak", False, "did you mean has_feedback"),
    ],
)
def test_the_contract_test_finds_broken_promises(method, value, message):
    bnsoc.check_rule(Prior())
    with pytest.raises(AssertionError, match=message):
        bnsoc.check_rule(type("Boasting", (Prior,), {"__module__": __name__, method: lambda self: value})())


def test_a_subclass_that_changes_the_work_inherits_no_promise():
    class Reading(bnsoc.Diffusion):
        def start(self, world, rng):
            return Prior().start(world, rng)

        step, observe = Prior.step, Prior.observe

        def seedings(self, state):
            return {}

    keys = {"agents": 2, "steps": 1, "replicates": 2, "uncertainty": {"draws": 50, "confidence": 5}}
    row = bnsoc.Study(rule=Reading(network="vaccine"), outcome={"measure": "trust"}, **keys).run().compare().iloc[0]
    assert row["high"] - row["low"] > 0.5


def test_a_plain_rules_own_helper_is_not_taken_for_a_hook():
    class Helped(bnsoc.Parameters):
        def seedings(self, world, rng):
            return np.ones((world.runs, world.agents))

        def start(self, world, rng):
            return self.seedings(world, rng)

        def step(self, ones, world, rng):
            return ones

        def observe(self, ones):
            return {"x": ones}

    assert bnsoc.Study(agents=5, rule=Helped(), steps=1).run().table["x"].tolist() == [1, 1]
