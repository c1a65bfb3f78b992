"""A contract test that authors can call on their own rule."""

import copy
import random
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd

from bnsoc.api.study import Study
from bnsoc.core.names import nearest
from bnsoc.core.parameters import Parameters
from bnsoc.graphs import File, Gamma
from bnsoc.graphs.influence import Influence
from bnsoc.simulation.by_run import BY_RUN
from bnsoc.simulation.recording import simulate
from bnsoc.simulation.rule import METHODS, is_rule, vouches
from bnsoc.studies.spec import StudySpec
from bnsoc.studies.staging import staged


def check_rule(rule: Any, **study: Any) -> None:
    """Raise AssertionError where `rule` breaks what the simulator relies on.

    The keywords are a study's. By default there are 6 steps, 4 replicates and, unless a survey or a graph says, 12
    agents; and the graph that the rule's `over` names is well mixed.

    Args:
        rule: The rule, with its parameters.
        **study: Keys of a study, for a rule that needs certain graphs or traits.
    """
    _require(is_rule(rule), "a rule needs the methods start, step and observe")
    for name in (name for name in dir(type(rule)) if name not in METHODS and not hasattr(Parameters, name)):
        close = nearest(name, [method for method in METHODS if "_" in method], cutoff=0.9)
        _require(
            name.startswith("_") or not close or vouches(rule, close), f"nothing calls {name}: did you mean {close}?"
        )
    over = getattr(rule, "over", None)
    defaults: dict[str, Any] = {
        "steps": 6,
        "replicates": 4,
        "seed": 1,
        "graphs": {over: {"kind": "random"}} if isinstance(over, str) else {},
    }
    design = StudySpec(**defaults | study, rule=rule)
    is_sized = design.survey or any(isinstance(graph, Influence | Gamma | File) for graph in design.graphs.values())
    plain = Study(**({} if is_sized else {"agents": 12}) | defaults | study, rule=rule)
    parameters, generators = repr(copy.deepcopy(vars(rule))), _global_generators()
    table = plain.run(workers=1).table
    _require(_global_generators() == generators, "the rule used a global random generator: draw from `rng`")
    _require(repr(vars(rule)) == parameters, "the rule changed itself: keep what changes in the state")
    _same(table, plain.run(workers=1).table, "two runs with one seed differ: draw from `rng` alone")
    _same(table, plain.run(workers=2, batch_size=1).table, "results depend on the batch: keep the runs axis apart")
    ends = table[table["step"].isin([0, plain.steps])].reset_index(drop=True)
    sparse = plain.override({"record.every": max(plain.steps, 1)})
    _same(ends, sparse.run(workers=1).table, "recording changes the results: `observe` must not change the state")
    shipped = plain.override({"rule": cloudpickle.loads(cloudpickle.dumps(rule))})
    _same(table, shipped.run(workers=1).table, "a pickled copy of the rule behaves differently")
    _check_feedback(plain)
    _check_variety(plain)


def _check_feedback(study: Study) -> None:
    """Draws that share one run must give what each gives alone."""
    variant = study.variants[0]
    if variant.network and not variant.has_feedback:
        _same_as_each_draw_alone(study, "`has_feedback` is False, but the CPTs reach more than `Expected` measures")


def _check_variety(study: Study) -> None:
    variant = study.variants[0]
    if not variant.varies_by_run:
        return
    promise = "`varies_by_run` is True, but "
    if variant.network:
        _same_as_each_draw_alone(study, promise + "the rule reads CPTs other than through `Beliefs`")
    for name, field in getattr(type(variant.rule), "model_fields", {}).items():
        if BY_RUN in field.metadata and isinstance(value := getattr(variant.rule, name), float) and value:
            swept = study.override({"sweep": {f"rule.{name}": [value / 2, value]}}).run(workers=1).table
            last = swept.iloc[len(swept) // 2 :].drop(columns=f"rule.{name}").reset_index(drop=True)
            _same(study.run(workers=1).table, last, promise + f"a sweep of {name} changes its results")


def _same_as_each_draw_alone(study: Study, message: str) -> None:
    (variant, *_) = study.override({"uncertainty": {"draws": 2, "confidence": 5}, "replicates": 2}).variants
    if variant.shares_runs or variant.varies_by_run:
        together, alone = (simulate(*staged([variant], draws, [0]), variant.recording).means for draws in ([0, 1], [1]))
        _require(all(np.allclose(together[name][-1, -1], alone[name][0, 0], equal_nan=True) for name in alone), message)


def _require(holds: bool, message: str) -> None:
    if not holds:
        raise AssertionError(message)


def _global_generators() -> bytes:
    return cloudpickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _same(expected: pd.DataFrame, found: pd.DataFrame, message: str) -> None:
    try:
        pd.testing.assert_frame_equal(expected, found, rtol=1e-9, atol=1e-12)
    except AssertionError as difference:
        raise AssertionError(message) from difference
