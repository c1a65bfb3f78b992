"""Calibrating three parameters of an epidemic to its curve, against pyABC and against Starsim's calibration."""

import contextlib
import logging
import multiprocessing
import tempfile
import time
from typing import Any

import numpy as np
import pandas as pd

import bnsoc
from benchmarks import sir
from benchmarks.measuring import Figure, against, in_new_process, timed

AGENTS, STEPS, DEGREE, DRAWS, TRIALS = 2000, 30, 10, 200, 100
MAX_PYABC_RUNS = 25_000
ILL, STATES = "Health=ill", ["well", "ill", "immune"]
KEYS = {
    "rate": "rule.roots.Exposed.rate",
    "recovery": "cpts.Recovers.table.yes",
    "seeds": "rule.tracked.Health.seeds.0.agents",
}
BOUNDS = {"rate": (0.02, 0.15), "recovery": (0.05, 0.4), "seeds": (1, 100)}


def _study(seed: int) -> bnsoc.Study:
    """With the true values."""
    table = {
        "well": {"yes": {"yes": "ill", "no": "ill"}, "no": {"yes": "well", "no": "well"}},
        "ill": {exposed: {"yes": "immune", "no": "ill"} for exposed in ("yes", "no")},
        "immune": {exposed: {"yes": "immune", "no": "immune"} for exposed in ("yes", "no")},
    }
    nodes = {
        "Was": {"states": STATES},
        "Exposed": {"states": ["yes", "no"]},
        "Recovers": {"states": ["yes", "no"], "cpt": {"table": [0.2, 0.8]}},
        "Health": {"states": STATES, "parents": ["Was", "Exposed", "Recovers"], "cpt": {"table": table}},
    }
    rule = {
        "kind": "diffusion",
        "network": bnsoc.Network(nodes),
        "tracked": {"Health": {"start": "well", "keeps": "immune", "seeds": [{"state": "ill", "agents": 10}]}},
        "memory": {"Was": "Health"},
        "roots": {"Exposed": {"contact": {"Health": "ill"}, "over": "ties", "rate": 0.06, "state": "yes"}},
    }
    graphs = {"ties": {"kind": "random", "degree": DEGREE}}
    return bnsoc.Study(agents=AGENTS, graphs=graphs, rule=rule, steps=STEPS, seed=seed)


def _ours(observed: pd.DataFrame, seed: int) -> pd.DataFrame:
    """From the study's keys to the posterior and the forecast."""
    priors = {KEYS[name]: {"between": BOUNDS[name], "scale": "log" if name == "seeds" else "linear"} for name in KEYS}
    return bnsoc.calibrate(_study(seed).replace(uncertainty={"parameters": priors}), observed).posterior


def _widths(values: np.ndarray, weights: Any = None) -> np.ndarray:
    """Of the 90% intervals, as shares of the priors' ranges."""
    low, high = np.quantile(values, [0.05, 0.95], axis=0, weights=weights, method="inverted_cdf")
    ranges = [np.ptp(BOUNDS["rate"]), np.ptp(BOUNDS["recovery"]), np.ptp(np.log(BOUNDS["seeds"]))]
    return np.array([high[0] - low[0], high[1] - low[1], np.log(high[2] / low[2])]) / ranges


def _pyabc(curve: np.ndarray, wanted: np.ndarray) -> tuple[float, int, np.ndarray]:
    """ABC-SMC on all cores, with an adaptive distance, until two of its three intervals are as narrow as `wanted`."""
    import pyabc

    logging.getLogger("ABC").setLevel(logging.ERROR)
    study = _study(0)

    def model(drawn: Any) -> dict[str, np.ndarray]:
        values = drawn["rate"], drawn["recovery"], round(np.exp(drawn["seeds"]))
        changes = dict(zip(KEYS.values(), values, strict=True)) | {"seed": np.random.randint(2**31)}  # noqa: NPY002
        return {"ill": np.sqrt(study.override(changes).run(1).table[ILL].to_numpy())}

    def widths(history: Any) -> np.ndarray:
        drawn, weights = history.get_distribution()
        return _widths(drawn.assign(seeds=np.exp(drawn["seeds"]).round())[list(KEYS)].to_numpy(), weights)

    class UntilAsNarrow(pyabc.ABCSMC):
        def check_terminate(self, *arguments: Any, **options: Any) -> bool:
            return (widths(self.history) <= wanted).sum() >= 2 or super().check_terminate(*arguments, **options)

    bounds = BOUNDS | {"seeds": np.log(BOUNDS["seeds"])}
    prior = pyabc.Distribution(**{name: pyabc.RV("uniform", low, high - low) for name, (low, high) in bounds.items()})
    model(prior.rvs())
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        distance = pyabc.AdaptivePNormDistance(p=1, scale_function=pyabc.distance.mad)
        sampler = pyabc.MulticoreEvalParallelSampler(multiprocessing.cpu_count())
        inference = UntilAsNarrow(model, prior, distance, DRAWS, sampler=sampler)
        inference.new(f"sqlite:///{folder}/history.db", {"ill": np.sqrt(curve)})
        history = inference.run(max_total_nr_simulations=MAX_PYABC_RUNS)
        return time.perf_counter() - start, history.total_nr_simulations, widths(history)


def _starsim(curve: np.ndarray) -> tuple[float, dict[str, float]]:
    """Its search for one best fit, on all cores. All trials have one graph, which is drawn before the clock runs."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    ss, ends = sir.starsim(), sir.ends_of(bnsoc.graphs.Random(degree=DEGREE).build(AGENTS))

    def build(_: Any, calib_pars: dict[str, Any]) -> Any:
        rate, recovery, seeds = (calib_pars[name]["value"] for name in KEYS)
        return sir.simulation(ends, AGENTS, STEPS, rate, recovery, seeds / AGENTS, calib_pars.get("rand_seed", 0))

    def misfit(sim: Any) -> float:
        return float(np.square(np.sqrt(sim.results.illness.n_infected.values / AGENTS) - np.sqrt(curve[1:])).sum())

    build(None, {name: {"value": high} for name, (_, high) in BOUNDS.items()}).run()
    ranges = {name: {"low": low, "high": high, "log": name == "seeds"} for name, (low, high) in BOUNDS.items()}
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        start = time.perf_counter()
        search = ss.Calibration(
            None, ranges, total_trials=TRIALS, build_fn=build, eval_fn=misfit, die=True, verbose=False
        )
        best = search.calibrate().best_pars
        return time.perf_counter() - start, {name: best[name] for name in KEYS}


def measure() -> list[Figure]:
    observed = _study(1000).run().table[["step", ILL]]
    curve, posteriors = observed[ILL].to_numpy(), list[np.ndarray]()
    ours, _ = timed(lambda seed: posteriors.append(_ours(observed, seed).to_numpy()))
    widths = np.mean([_widths(posterior) for posterior in posteriors], axis=0)
    by_pyabc, runs, their_widths = in_new_process(_pyabc, curve, widths)
    by_starsim, best = in_new_process(_starsim, curve)

    def listed(values: Any, spec: str) -> str:
        return ", ".join(format(value, spec) for value in values)

    return [
        against(
            f"calibrating three parameters ({AGENTS:,} agents, {STEPS} steps)", ours, f"pyABC, {runs:,} runs", by_pyabc
        ),
        Figure(
            "their 90% intervals, as shares of the priors",
            listed(widths, ".0%"),
            f"pyABC: {listed(their_widths, '.0%')}",
            f"means of {widths.mean():.0%} and {their_widths.mean():.0%}",
        ),
        against("the same, against a search for one best fit", ours, f"Starsim, {TRIALS} trials", by_starsim),
        Figure(
            "the medians, where the truth is 0.06, 0.2, 10",
            listed(np.median(posteriors[-1], axis=0), ".3g"),
            f"Starsim's best: {listed(best.values(), '.3g')}",
            "",
        ),
    ]
