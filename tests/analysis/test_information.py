import numpy as np
import pytest
from scipy import integrate, stats
from threadpoolctl import threadpool_limits

import bnsoc
from bnsoc.analysis.regression import explain
from bnsoc.studies.draws import Draws
from tests.analysis.offers import campaign
from tests.support import refusal


class Gamble(bnsoc.Parameters):
    """The policy `go` gains a + b + a x c, and noise that no other policy or draw shares."""

    go: bool = False
    a: float = 0
    b: float = 0
    c: float = 0
    noise: float = 0

    def start(self, world, rng):
        return self.go * (self.a + self.b + self.a * self.c + self.noise * rng.normal(f"{self.a} {self.b}"))

    def step(self, state, world, rng):
        return state

    def observe(self, state):
        return {"gain": state}


def values(result):
    return result.value_of_information().set_index("source")["value"]


def gain_from_knowing(law, mean=0.0):
    """E max(X, 0) - max(E X, 0), for X = `law` + `mean`."""
    return law.expect(lambda x: x + mean, lb=-mean) - max(law.mean() + mean, 0)


def with_an_idle_cpt():
    """Mood has 54 entries. It moves Buys alike whether or not the offer was heard."""
    roots = {name: {"states": ["a", "b", "c"]} for name in "PQR"}
    mood = {
        "states": ["up", "down"],
        "parents": [*roots],
        "cpt": {"confidence": 4, "table": np.full((3, 3, 3, 2), 0.5)},
    }
    buys = {"heard": {"up": [0.7, 0.3], "down": [0.5, 0.5]}, "unheard": {"up": [0.2, 0.8], "down": [0.0, 1.0]}}
    nodes = {"Offer": {"states": ["heard", "unheard"]}, **roots, "Mood": mood}
    nodes["Wants"] = {"states": ["yes", "no"], "cpt": {"confidence": 10, "table": [0.5, 0.5]}}
    table = {"yes": buys, "no": {"heard": buys["unheard"], "unheard": buys["unheard"]}}
    nodes["Buys"] = {
        "states": ["yes", "no"],
        "scores": [1, 0],
        "parents": ["Wants", "Offer", "Mood"],
        "cpt": {"table": table},
    }
    return bnsoc.Network(nodes)


def offer(draws, replicates, seed=0):
    """The offer reaches 1 + Binomial(99, rate) of 100 agents, of whom Wants x 0.5 more buy."""
    keys = {
        "graphs.g": "random",
        "steps": 1,
        "policies": {"none": {}, "offer": {"rule.messages.Offer.seeds": [{"agents": 1, "cost": 5}], "cost": 120}},
        "outcome.worth": 10,
        "uncertainty": {"draws": draws, "parameters": {"rule.messages.Offer.rate": {"between": [0.2, 0.8]}}},
    }
    return campaign(keys | {"replicates": replicates, "seed": seed}, with_an_idle_cpt()).run()


@pytest.mark.parametrize("replicates", [1, 100])
def test_net_benefit_and_the_value_of_information_match_their_closed_forms(replicates):
    result, wants, reach = offer(4000, replicates), stats.beta(5, 5), stats.uniform(1 + 99 * 0.2, 99 * 0.6)
    lead = 5 * wants.mean() * reach.mean() - 125
    given_reach = np.vectorize(
        lambda agents: gain_from_knowing(stats.beta(5, 5, scale=5 * agents), -125) + max(2.5 * agents - 125, 0)
    )
    exact = {
        "all": integrate.fixed_quad(lambda agents: given_reach(agents) * reach.pdf(agents), *reach.support(), n=20)[0]
        - lead,
        "Wants": gain_from_knowing(stats.beta(5, 5, scale=5 * reach.mean()), -125),
        "rule.messages.Offer.rate": gain_from_knowing(stats.uniform(2.5 * 20.8, 2.5 * 59.4), -125),
    }
    found = values(result)
    assert result.compare()["net_benefit"].tolist() == pytest.approx([100, 100 + lead], rel=0.05)
    assert found[list(exact)].to_dict() == pytest.approx(exact, rel=0.05)
    assert found["Mood"] < 0.005 * found["all"]
    assert set(found.index) == {*exact, "Mood"}


def test_an_idle_cpt_is_worth_about_nothing_at_200_draws_too():
    shares = [(found := values(offer(200, 1, seed)))["Mood"] / found["all"] for seed in range(10)]
    assert np.mean(shares) < 0.01


def gamble(draws, replicates, noise, seed=0, **bounds):
    priors = {f"rule.{name}": {"between": ends} for name, ends in bounds.items()}
    keys = {"policies": {"stay": {}, "go": {"rule.go": True}}, "outcome": {"measure": "gain"}, "replicates": replicates}
    keys["seed"] = seed
    study = bnsoc.Study(
        agents=1, rule=Gamble(noise=noise), steps=0, uncertainty={"draws": draws, "parameters": priors}, **keys
    )
    return study.run(workers=1)


def test_replicates_whose_noise_is_as_large_as_the_doubt_do_not_inflate_it():
    result = gamble(4000, 4, 1.0, a=[-1, 1], b=[-1, 1])
    exact = {"all": 1 / 3, "rule.a": 1 / 4, "rule.b": 1 / 4}
    assert values(result).to_dict() == pytest.approx(exact, rel=0.05)
    assert np.maximum(result.outcomes(1).mean(axis=1), 0).mean() > 1.15 * exact["all"]


@pytest.mark.parametrize("replicates", [1, 3])
def test_noise_alone_is_worth_nothing(replicates):
    rng, found = np.random.default_rng(0), []
    for _ in range(100):
        sources = {"large": rng.dirichlet([2, 2], (200, 300))[..., 0], "small": rng.random((200, 1))}
        found.append(explain(rng.normal(size=(200, replicates)), sources).whole.any())
    assert np.mean(found) <= 0.08


def test_the_luck_of_shared_replicates_is_not_taken_for_an_effect():
    rng, variances = np.random.default_rng(0), []
    for _ in range(200):
        number = rng.normal(size=(100, 1))
        variances.append(explain(number * (1 + rng.normal(size=4)), {"x": number}).by_source["x"].var() / number.var())
    assert np.mean(variances) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize(
    ("entries", "effect"),
    [(1000, lambda x: x[:, 7] - x[:, 500]), (40, lambda x: x.sum(axis=1)), (1, lambda x: abs(x[:, 0] - 0.5) > 0.3)],
    ids=["two entries of more than there are draws", "many weak entries", "a step with no slope"],
)
def test_an_effect_is_found_whatever_its_shape(entries, effect):
    rng = np.random.default_rng(0)
    sources = {"active": rng.random((400, entries)), "idle": rng.random((400, 54))}
    truth = stats.zscore(effect(sources["active"]).astype(float))
    found = explain(truth[:, None] + 0.7 * rng.normal(size=(400, 1)), sources).by_source
    assert found["active"].std() == pytest.approx(1, abs=0.12)
    assert "idle" not in found


def test_the_regression_is_the_same_to_the_last_bit_on_any_number_of_threads():
    rng, found = np.random.default_rng(0), []
    sources = {name: rng.random((2000, 150)) for name in "ab"}
    runs = (sources["a"] + sources["b"]).sum(axis=1, keepdims=True) + rng.normal(size=(2000, 2))
    for threads in (1, 2):
        with threadpool_limits(threads):
            found.append(explain(runs, sources).whole)
    assert found[0].any()
    np.testing.assert_array_equal(*found)


def test_two_numbers_that_matter_only_together_are_worth_nothing_apart():
    rng = np.random.default_rng(0)
    x, y = rng.uniform(-1, 1, (2, 2000, 1))
    by_source, whole = explain(x * y + 0.3 * rng.normal(size=x.shape), {"x": x, "y": y})
    assert np.maximum(whole, 0).mean() == pytest.approx(1 / 8, rel=0.07)
    assert all(part.std() < 0.05 for part in by_source.values())


def test_where_sources_are_drawn_jointly_one_tells_of_the_other(monkeypatch):
    independent = Draws.values

    def joint(self, seed, draws):
        drawn = independent(self, seed, draws)
        return drawn | {"rule.b": drawn["rule.a"] ** 3}

    monkeypatch.setattr(Draws, "values", joint)
    monkeypatch.setattr(Draws, "is_joint", True)
    found = values(gamble(2000, 1, 0.2, a=[-1, 1], b=[-1, 1]))
    assert found.to_dict() == pytest.approx(dict.fromkeys(["all", "rule.a", "rule.b"], 1 / 4 + 1 / 8), rel=0.07)


def test_a_row_that_holds_a_parameter_is_not_also_credited_to_its_cpt():
    prior = {"cpts.Buys.table.heard.yes": {"between": [0.1, 0.9]}}
    keys = {"outcome.worth": 5, "uncertainty": {"draws": 300, "parameters": prior}, "cpts.Buys.table.unheard": [0, 1]}
    found = values(campaign(keys | {"replicates": 2}).run())
    assert list(found.index) == ["all", *prior]
    assert found.iloc[1] == pytest.approx(found["all"]) and found["all"] > 0


def test_a_sweep_has_a_value_at_each_point_and_a_settled_choice_has_none():
    policies = {"none": {}, "all": {"rule.messages.Offer.seeds": 100, "rule.messages.Offer.rate": 0}}
    keys = {"outcome.worth": 1, "uncertainty": {"draws": 100}, "policies": policies | {"none": {"cost": 0}}}
    table = campaign(keys | {"sweep": {"cost": [0, 50]}}).run().value_of_information()
    assert list(table.columns) == ["cost", "source", "value", "standard_error"]
    assert (table["value"] > 0).tolist() == [False, False, True, True]


def test_it_needs_uncertainty_and_a_choice():
    assert "no `uncertainty`" in refusal(campaign().run().value_of_information)
    assert "`policies`" in refusal(campaign({"uncertainty": {}, "policies": None}).run().value_of_information)
    assert values(campaign({"uncertainty.draws": 3}).run()).isna().all()


def across_seeds(run, source, seeds):
    rows = [run(seed).value_of_information().set_index("source").loc[source] for seed in range(seeds)]
    return np.array(rows).T


def test_the_standard_error_is_the_spread_across_seeds():
    found, errors = across_seeds(lambda seed: gamble(100, 4, 0.1, seed, a=[-1.4, 0.6]), "all", 100)
    assert np.sqrt(np.square(errors).mean()) == pytest.approx(found.std(), rel=0.2)
    assert np.mean(np.abs(found - 0.6**2 / 4) < 2 * errors) >= 0.88


def test_the_standard_error_covers_the_luck_of_shared_replicates():
    found, errors = across_seeds(lambda seed: offer(1000, 5, seed), "rule.messages.Offer.rate", 40)
    exact = gain_from_knowing(stats.uniform(2.5 * 20.8, 2.5 * 59.4), -125)
    assert np.mean(np.abs(found - exact) < 2 * errors) >= 0.85


@pytest.mark.parametrize(("draws", "is_rough"), [(30, True), (2000, False)])
def test_a_report_gives_a_rough_value_as_rough(draws, is_rough):
    result = gamble(draws, 4, 0.1, a=[-1.4, 0.6])
    assert ("That is rough, with a standard error" in result.report()) == is_rough
