import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.analysis.reader import group_names
from bnsoc.reports import curves


class Noise(bnsoc.Parameters):
    """Each run's value is uniform at every step, and missing in a fifth of them."""

    def start(self, world, rng):
        return rng.uniform("noise")[:, 0]

    def step(self, state, world, rng):
        return self.start(world, rng)

    def observe(self, state):
        return {"noise": state, "patchy": np.where(state < 0.2, np.nan, state)}


@pytest.mark.parametrize("batch_size", [None, 2])
@pytest.mark.parametrize("study", ["gene_meme", "vaccine"])
def test_curves_equal_those_of_the_whole_table(study, batch_size):
    changes = {"agents": 100, "steps": 6, "replicates": 7, "uncertainty": {"draws": 3, "confidence": 20}}
    result = bnsoc.Study.load(study, changes | {"record.by": None}).run(batch_size=batch_size)
    measures, table = result.reader.names("means"), result.table
    for number, policy in enumerate(result.study.policy_names):
        by_step = table[table["policy"] == policy].groupby("step")[measures]
        for measure, curve in zip(measures, curves.curves_of(result, number, measures), strict=True):
            assert_allclose(curve.mean, by_step.mean()[measure])
            assert_allclose(curve.low, by_step.quantile(0.05, interpolation="nearest")[measure])
            assert_allclose(curve.high, by_step.quantile(0.95, interpolation="nearest")[measure])
        assert_allclose(list(curves.last_means(result, number, measures).values()), by_step.mean().iloc[-1])


def test_a_subgroup_has_its_own_curve():
    result = bnsoc.Study.load("vaccine", {"agents": 100, "steps": 4, "replicates": 5, "policies": None}).run()
    (curve,) = curves.curves_of(result, 0, ["Uptake"], "groups")
    for at, group in enumerate(group_names(result.study.variants[0])):
        rows = result.table[result.table["Trust"] == group]
        assert_allclose(curve.of_group(at).mean, rows.groupby("step")["Uptake"].mean())


def test_of_many_runs_the_mean_is_exact_and_the_band_is_near():
    result = bnsoc.Study(agents=1, rule=Noise(), steps=3, replicates=6000).run(batch_size=500)
    noise, patchy = curves.curves_of(result, 0, ["noise", "patchy"])
    assert_allclose(patchy.mean, result.table.groupby("step")["patchy"].mean())
    error = 4 * np.sqrt(0.05 * 0.95 / 800)
    assert_allclose([noise.low, noise.high, patchy.low], np.repeat([[0.05], [0.95], [0.24]], 4, axis=1), atol=error)


def test_a_report_takes_no_more_memory_for_more_runs():
    def peak(replicates):
        result = bnsoc.Study(agents=1, rule=Noise(), steps=100, replicates=replicates).run(batch_size=1000)
        tracemalloc.start()
        result.report()
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    bnsoc.Study(agents=1, rule=Noise(), steps=1).run().report()
    one_measure = 20_000 * 101 * 8
    assert peak(22_000) - peak(2000) < one_measure / 10
