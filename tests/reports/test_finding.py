import re

import numpy as np
import pytest

import bnsoc
from bnsoc.reports.finding import finding
from bnsoc.reports.measure_words import MeasureWords, measure_words, rounded
from bnsoc.reports.result_figures import lines_of
from bnsoc.reports.result_tables import last_step_table
from bnsoc.reports.sweeps import Sweep
from bnsoc.reports.wording import verdict

# With everyone's age given, a share is one entry of the table: 10, 14 or 30 per 100.
NETWORK = bnsoc.Network(
    {
        "Age": {"label": "Age group", "states": ["young", "middle", "old"]},
        "Ill": {
            "label": "Falls ill",
            "states": ["yes", "no"],
            "parents": ["Age"],
            "scores": [1, 0],
            "cpt": {"table": {"young": [0.1, 0.9], "middle": [0.14, 0.86], "old": [0.3, 0.7]}},
        },
    }
)


class Luck(bnsoc.Parameters):
    stream: str = "a"
    bonus: float = 0

    def start(self, world, rng):
        return rng.normal(self.stream) + self.bonus

    def step(self, state, world, rng):
        return state

    def observe(self, state):
        return {"gain": state}


def said(result, saved=None):
    headline, details = finding(result, saved)
    return [text.replace("\u201c", "'").replace("\u201d", "'") for text in (headline, *details)]


def ill(*ages, goal="min", **keys):
    policies = {f"all_{age}": {"traits.Age": age} for age in ages}
    keys = {"policies": policies, "outcome": {"measure": "ill", "goal": goal}, "traits": {"Age": "old"}} | keys
    return bnsoc.Study(agents=3, rule=bnsoc.Diffusion(network=NETWORK), steps=1, replicates=10, **keys).run()


def test_the_headline_gives_the_winner_and_its_margin_per_100():
    headline, values, second, *_ = said(ill("middle", "young", "old"))
    assert headline == "'Falls ill' is lowest with 'all young': 4.0 fewer per 100 than with 'all middle'."
    assert "10.0 per 100 with 'all young', against 14.0 per 100 with 'all middle'" in values
    assert "'all old'" not in second
    assert "highest with 'all old': 16 more per 100" in said(ill("middle", "young", "old", goal="max"))[0]


def test_a_winning_baseline_is_held_against_the_next_best():
    assert said(ill("young", "old", "middle"))[0].endswith("4.0 fewer per 100 than with 'all middle', the next best.")


def test_ties_are_called_ties():
    young = {"traits.Age": "young"}
    assert "with 'b' and 'c', which tie: 20 fewer per 100" in said(ill(policies={"a": {}, "b": young, "c": young}))[0]
    assert (
        said(ill(policies={"b": young, "c": young}))[0]
        == "The choice of policy makes no difference to 'Falls ill' in these runs."
    )


def test_a_study_without_policies_or_an_outcome_states_its_result():
    assert said(ill())[0] == "'Falls ill' is 30.0 per 100 on average over all steps."
    assert said(ill(outcome=None))[0] == "'Falls ill' is 30.0 per 100 at the last step."
    assert "10.0 per 100 with 'all young' and 30.0 per 100 with 'all old'" in said(ill("old", "young", outcome=None))[0]


@pytest.mark.parametrize("keys", [{}, {"outcome": None}])
def test_a_sweep_names_the_setting_that_matters_most(keys):
    assert said(ill(sweep={"seed": [1, 2], "traits.Age": ["old", "young"]}, **keys))[0] == (
        "'Falls ill' varies most with 'Age group': from 10.0 per 100 when that is young "
        "to 30.0 per 100 when that is old."
    )


def test_a_sweep_says_where_the_best_policy_changes():
    result = ill(
        policies={"as_is": {}, "mid": {"traits.Age": "middle"}}, sweep={"traits.Age": ["young", "middle", "old"]}
    )
    assert said(result)[0] == (
        "The best policy for 'Falls ill' changes with 'Age group': 'as is' when that is young; "
        "'mid' when that is old. At the other 1 point, none is clearly best."
    )


def test_the_saved_versions_headline_is_given_where_it_differs():
    now, saved = ill("old", "young"), ill("old", "middle")
    assert said(now, saved)[-1] == f"In the saved version: {said(saved)[0]}"


def luck(seed, bonus=0, replicates=20):
    policies = {"a": {}, "b": {"rule.stream": "b", "rule.bonus": bonus}}
    keys = {"policies": policies, "outcome": {"measure": "gain"}, "replicates": replicates, "seed": seed}
    return bnsoc.Study(agents=1, rule=Luck(), steps=0, **keys).run(workers=1)


def test_one_of_two_equal_policies_is_seldom_named_without_a_hedge():
    headlines = [said(luck(seed))[0] for seed in range(200)]
    sure = sum(headline.startswith("'Gain' is highest") for headline in headlines)
    assert sure <= 10 + 3 * np.sqrt(200 * 0.05 * 0.95)
    assert sum(headline.startswith("No clear winner") for headline in headlines) > 100
    assert said(luck(0, bonus=3))[0].startswith("'Gain' is highest with 'b'")
    assert said(luck(0, bonus=3, replicates=1))[0].startswith("Too few runs")


def test_words_for_scores_and_states():
    study = bnsoc.Study.load("gene_meme")
    assert measure_words(study, "Act") == MeasureWords("Acts on the advice", scale="score from 1 to 3")
    assert measure_words(study, "Act=low") == MeasureWords("Acts on the advice: low", share=True)
    assert (
        MeasureWords("", "homes", share=True).changes(-0.021, 0.004)
        == "0.40 more per 100 homes to 2.10 fewer per 100 homes"
    )


@pytest.mark.parametrize(
    ("value", "beside", "text"),
    [
        (39.592, [], "39.6"),
        (99.97, [], "100"),
        (2.11184, [0.0051], "2.1118"),
        (12345.6, [], "12,346"),
        (-3e-9, [], "-3e-09"),
    ],
)
def test_numbers_have_the_digits_that_a_difference_needs(value, beside, text):
    assert rounded(value, beside) == text


def test_a_sweep_of_equal_policies_finds_no_change_of_winner():
    study = luck(0).study.override({"sweep": {"seed": list(range(100))}})
    assert said(study.run(workers=1))[0].startswith("No policy is clearly best")


@pytest.mark.parametrize("ages, stressed", [("young old old", "bc"), ("old young old", "ac"), ("old old old", "a")])
def test_policies_that_tie_for_best_are_stressed_and_a_loser_never_is(ages, stressed):
    study = bnsoc.Study(
        agents=2,
        rule=bnsoc.Diffusion(network=NETWORK),
        policies={name: {"traits.Age": age} for name, age in zip("abc", ages.split(), strict=True)},
        outcome={"measure": "Ill"},
        steps=1,
    )
    assert "".join(line.name for line in lines_of(study.run()) if line.stressed) == stressed


@pytest.mark.parametrize(
    ("bonus", "replicates", "start"),
    [(0, 20, "No clear winner"), (3, 20, "'Gain' is highest"), (9, 2, "'Gain' is probably"), (9, 1, "Too few runs")],
)
def test_a_copy_of_the_leader_leaves_the_hedge_as_it_was(bonus, replicates, start):
    alone = luck(1, bonus, replicates)
    best = alone.compare().sort_values("mean").iloc[-1]
    copy = {"rule.stream": "b", "rule.bonus": bonus} if best["policy"] == "b" else {}
    tied = alone.study.override({"policies.copy": copy}).run()
    assert said(alone)[0].startswith(start) and said(tied)[0].startswith(start) and "which tie" in said(tied)[0]
    sureness = verdict(alone).splitlines()[1].replace("Its chance of being best", "The chance that one of them is best")
    assert verdict(tied).splitlines()[1] == sureness


def test_a_sweep_that_moves_nothing_gives_each_policy_its_own_value():
    assert said(ill("old", "young", sweep={"cost": [0, 5]}))[1] == (
        "No swept setting moves 'Falls ill', which is 10.0 per 100 with 'all young' and 30.0 per 100 with 'all old'."
    )
    assert said(ill(sweep={"cost": [0, 5]}))[0] == "No swept setting moves 'Falls ill', which is 30.0 per 100."


class Settles(bnsoc.Parameters):
    first: float = 1
    last: float = 0
    noise: float = 0

    def start(self, world, rng):
        return self.first + self.noise * rng.uniform("start")

    def step(self, state, world, rng):
        return self.last + self.noise * rng.uniform("end")

    def observe(self, state):
        return {"x": state}


def settled(first, *lasts, noise=0, **keys):
    policies = {name: {"rule.last": last} for name, last in zip("abc", lasts, strict=False)}
    keys = {"policies": policies, "outcome": {"measure": "x", "over": "final"}, "replicates": 5} | keys
    return bnsoc.Study(agents=2, rule=Settles(first=first, noise=noise), steps=1, **keys).run()


def test_agents_that_have_converged_under_both_policies_tie():
    outcome = {"measure": "distance", "over": "final", "goal": "min"}
    result = bnsoc.Study.load("knowledge_teacher", {"outcome": outcome, "steps": 80}).run()
    assert 0 < result.outcomes(1).max() < 1e-13
    assert result.compare()[["mean", "p_best"]].to_numpy().tolist() == [[0, 0.5], [0, 0.5]]
    assert "makes no difference" in said(result)[0] and "tie for" in verdict(result)


@pytest.mark.parametrize(
    ("first", "lasts", "chances"),
    [(1, (2e-16, 4e-16), [0.5, 0.5]), (1e-15, (2e-16, 4e-16), [0, 1]), (1, (1e-9, 2e-9, 2e-9 + 2e-16), [0, 0.5, 0.5])],
)
def test_rounding_is_judged_on_the_measures_scale_over_the_run(first, lasts, chances):
    result = settled(first, *lasts)
    assert result.compare()["p_best"].tolist() == chances
    assert ("tie for" in verdict(result)) == (0.5 in chances)


def test_a_measure_that_has_converged_reads_as_0():
    result = settled(1, 2e-16, 4e-16, outcome=None)
    assert said(result)[0] == "At the last step, 'X' is 0 with every policy."
    assert [cell[0] for cell in last_step_table(result)["X"]] == ["0", "0"]


def test_a_sweep_is_not_moved_by_residue():
    result = settled(1, sweep={"rule.last": [0.3, 0.1 + 0.2]}, policies=None)
    assert said(result)[0] == "No swept setting moves 'X', which is 0.300."
    (effect,) = result.sweep_effects().itertuples()
    assert effect.range == 0 and effect.lowest_at == effect.highest_at


def test_values_that_differ_are_never_written_alike():
    assert said(settled(1, 100, 100.4, outcome=None))[0].endswith("is 100.00 with 'a' and 100.40 with 'b'.")
    assert "5.001e-05 with 'b', against 5e-05 with 'a'" in said(settled(5e-5, 5e-5, 5.001e-5))[1]
    rising = settled(1000, 1000.3, noise=0.01, outcome=None)
    assert re.match(r"'X' rises from 1,000\.00\d* to 1,000\.30", said(rising)[0])
    assert said(settled(1, 1000.3, noise=0.01))[0].startswith("'X' is 1,000.30")


def test_a_sweep_with_a_worth_is_told_and_drawn_in_net_benefit():
    """Three agents each gain 1 with b, which is worth 30 in all."""
    policies = {"a": {"cost": 0}, "b": {"rule.last": 1}}
    keys = {"agents": 3, "policies": policies, "outcome.worth": 10, "sweep": {"cost": [50, 0, 10, 20, 40]}}
    result = settled(1).study.override(keys).run()
    assert said(result)[0].endswith("with the cost: 'a' when that is 40 or 50; 'b' when that is from 0 to 20.")
    assert [30, 20, 10, -10, -20] in [
        list(one.get_ydata()) for one in Sweep(result, net=True).main_figure(640).axes[0].lines
    ]
    page = result.report()
    assert page.index("Net benefit across the sweep") < page.index("X across the sweep")


def test_a_sweep_names_tied_winners_and_knows_when_runs_are_too_few():
    keys = {"sweep": {"rule.first": [1, 2]}}
    best = "'b' and 'c' (tied) are best for 'X' at every one of the sweep's 2 points."
    assert said(settled(1, 0, 1, 1, **keys))[0] == best
    assert said(settled(1, 0, 1, 1, replicates=1, **keys))[0] == f"Too few runs to name a winner. So far, {best}"


def test_where_no_one_key_settles_the_winner_a_point_is_named():
    policies = {"a": {"rule.last": 1.5, "cost": 0}, "b": {}}
    keys = {"policies": policies, "outcome.worth": 1, "sweep": {"rule.last": [1, 2], "cost": [0, 5]}}
    headline = said(settled(1).study.override(keys).run())[0]
    assert re.search(r"'a' at 3 points, as when .*; 'b' at 1 point, as when .* is 2 and the cost is 0\.", headline)


@pytest.mark.parametrize("worth", [None, 5])
def test_a_page_says_nothing_twice(worth):
    result = bnsoc.Study.load("flu", {"agents": 100, "steps": 5, "replicates": 3, "outcome.worth": worth}).run()
    headings = list(last_step_table(result).columns)
    assert {"Jab", "Jab=yes"} <= set(result.table) and headings.count("Has had a jab (per 100)") == 1
    assert verdict(result).splitlines()[0] not in result.report()


def test_a_sweep_with_one_winner_at_some_points_gives_an_example():
    policies = {"as_is": {}, "mid": {"traits.Age": "middle"}}
    row = "cpts.Ill.table.middle"
    result = ill(policies=policies, sweep={"traits.Age": ["middle", "old"], f"{row}.yes": [0.14, 0.3]})
    assert re.match(r"'mid' is best for 'Falls ill' at 1 of the sweep's 4 points, as when .* is old", said(result)[0])
