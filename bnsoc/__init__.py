"""Populations of Bayesian-network agents. Each name is imported when first used, so that commands start quickly."""

import importlib
from typing import TYPE_CHECKING, Any

from bnsoc.api.notebook import show_in_notebooks as _show_in_notebooks

if TYPE_CHECKING:
    from bnsoc import graphs
    from bnsoc.analysis.agent import Agent
    from bnsoc.analysis.calibration.misfit import MisfitError
    from bnsoc.analysis.sensitivity import study_sensitivity
    from bnsoc.api.calibration import Calibration, calibrate
    from bnsoc.api.history import HistoryFit, fit_history
    from bnsoc.api.result import Result
    from bnsoc.api.study import Study
    from bnsoc.bayes.cpt import Cpt, Ladder, NoisyMax
    from bnsoc.bayes.difference import Difference, diff
    from bnsoc.bayes.fitting import Fit, fit
    from bnsoc.bayes.network import Network, Part
    from bnsoc.bayes.node import Node
    from bnsoc.bayes.outputs import state_output
    from bnsoc.bayes.pooling import Pool, pool
    from bnsoc.bayes.sensitivity import Sensitivity, network_sensitivity
    from bnsoc.core.arrays import Floats, Ints
    from bnsoc.core.errors import BnsocError, ImpossibleEvidenceError, TooLargeError
    from bnsoc.core.parameters import Parameters
    from bnsoc.files.editing.network import EditableNetwork
    from bnsoc.files.editing.opening import edit
    from bnsoc.files.networks import load, save
    from bnsoc.files.tables import read_table
    from bnsoc.graphs.influence import Influence
    from bnsoc.reports.network_picture import draw_network
    from bnsoc.reports.study_picture import draw_study
    from bnsoc.rules.diffusion import Diffusion, Message, Peers, Root, Seeds, Tracked, Trigger
    from bnsoc.rules.exchange import Exchange
    from bnsoc.rules.knowledge import Knowledge
    from bnsoc.rules.replacement import Replacement
    from bnsoc.simulation.beliefs import Beliefs
    from bnsoc.simulation.by_run import ByRun, by_run
    from bnsoc.simulation.measures import Expected, Measures
    from bnsoc.simulation.quantities import Quantity
    from bnsoc.simulation.rule import NetworkName, Rule
    from bnsoc.simulation.streams import Streams
    from bnsoc.simulation.traits import Trait
    from bnsoc.simulation.world import World
    from bnsoc.studies.draws import Prior, Uncertainty
    from bnsoc.studies.registry import load_plugin
    from bnsoc.studies.spec import Outcome, Plot, Record
    from bnsoc.studies.survey import Survey
    from bnsoc.testing import check_rule

_EXPORTS = {
    "bayes.cpt": "Cpt Ladder NoisyMax",
    "bayes.difference": "Difference diff",
    "bayes.fitting": "Fit fit",
    "bayes.network": "Network Part",
    "bayes.node": "Node",
    "bayes.pooling": "Pool pool",
    "bayes.sensitivity": "Sensitivity network_sensitivity",
    "bayes.outputs": "state_output",
    "core.arrays": "Floats Ints",
    "core.errors": "BnsocError ImpossibleEvidenceError TooLargeError",
    "core.parameters": "Parameters",
    "files.editing.network": "EditableNetwork",
    "files.editing.opening": "edit",
    "files.networks": "load save",
    "files.tables": "read_table",
    "graphs.influence": "Influence",
    "reports.network_picture": "draw_network",
    "rules.diffusion": "Diffusion Message Peers Root Seeds Tracked Trigger",
    "rules.exchange": "Exchange",
    "rules.knowledge": "Knowledge",
    "rules.replacement": "Replacement",
    "simulation.beliefs": "Beliefs",
    "simulation.measures": "Expected Measures",
    "simulation.quantities": "Quantity",
    "simulation.by_run": "ByRun by_run",
    "studies.draws": "Prior Uncertainty",
    "simulation.rule": "NetworkName Rule",
    "simulation.streams": "Streams",
    "simulation.traits": "Trait",
    "simulation.world": "World",
    "analysis.agent": "Agent",
    "studies.spec": "Outcome Plot Record",
    "studies.survey": "Survey",
    "reports.study_picture": "draw_study",
    "studies.registry": "load_plugin",
    "api.history": "HistoryFit fit_history",
    "analysis.calibration.misfit": "MisfitError",
    "api.calibration": "Calibration calibrate",
    "api.result": "Result",
    "analysis.sensitivity": "study_sensitivity",
    "api.study": "Study",
    "testing": "check_rule",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}

__all__ = [*_HOMES, "graphs"]

_show_in_notebooks()


def __getattr__(name: str) -> Any:
    if name == "graphs":
        return importlib.import_module("bnsoc.graphs")
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("bnsoc")
    if name not in _HOMES:
        raise AttributeError(f"module 'bnsoc' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"bnsoc.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted(__all__)
