"""Cultural evolution by replacement is Gibbs sampling (Xu, Reali & Griffiths)."""

from bnsoc.rules.replacement.gaussian import Conjugate, Gaussian
from bnsoc.rules.replacement.network_model import NetworkModel
from bnsoc.rules.replacement.pitman_yor import PitmanYor
from bnsoc.rules.replacement.power_law import (
    fit_pitman_yor,
    log_binned_exponent,
    maximum_likelihood_exponent,
    raw_exponent,
    survival_exponent,
)
from bnsoc.rules.replacement.rule import Replacement
from bnsoc.rules.replacement.theory import (
    conjugate_stationary,
    expected_names,
    expected_names_borne_by,
    partition_log_probability,
)

__all__ = [
    "Conjugate",
    "Gaussian",
    "NetworkModel",
    "PitmanYor",
    "Replacement",
    "conjugate_stationary",
    "expected_names",
    "expected_names_borne_by",
    "fit_pitman_yor",
    "log_binned_exponent",
    "maximum_likelihood_exponent",
    "partition_log_probability",
    "raw_exponent",
    "survival_exponent",
]
