"""From a study and what was observed to a posterior and a forecast."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bnsoc.analysis.calibration.learning import MIN_DRAWS_TO_JUDGE, learning
from bnsoc.analysis.calibration.measuring import as_observed, spans_of
from bnsoc.analysis.calibration.misfit import MAX_ERROR, Misfit, MisfitError
from bnsoc.analysis.calibration.reference import Reference, neighbours_for
from bnsoc.analysis.calibration.simulating import Curves, Machines
from bnsoc.analysis.calibration.unknowns import Unknowns
from bnsoc.analysis.forecast import Observed, forecast_table
from bnsoc.core.arrays import Floats
from bnsoc.core.errors import BnsocError, TooLargeError, notify
from bnsoc.core.names import as_seed, listing
from bnsoc.core.progress import Progress
from bnsoc.runs.executors import one_blas_thread
from bnsoc.studies.drafts import Drafting
from bnsoc.studies.draws import Posterior
from bnsoc.studies.identity import identity_of
from bnsoc.studies.resolution import ResolvedStudy

RUNS_PER_NEIGHBOUR = 4
MIN_FORECAST_RUNS = 400
MAX_RUNS = 1_000_000
MAX_VALUES = 20_000_000
MAX_SHOWN_POINTS = 40


@dataclass(frozen=True, eq=False)
class Findings:
    posterior: Posterior
    prior: pd.DataFrame
    """Draws of the parameters and of the CPTs' entries."""
    learning: pd.DataFrame
    forecast: pd.DataFrame
    misfit: Misfit
    runs: int
    until: int | None


def require_prior(study: ResolvedStudy) -> None:
    uncertainty = study.spec.uncertainty
    if uncertainty is None:
        raise study.spec.error(
            "uncertainty",
            "calibration needs a prior: name the unknown numbers under `uncertainty.parameters`, "
            "or write `uncertainty: {}` to learn the CPT rows that have a confidence",
        )
    if uncertainty.posterior is not None:
        raise uncertainty.error("posterior", "calibration starts from the prior: give `parameters` in place of this")


def runs_for(study: ResolvedStudy, asked: int | None) -> int:
    draws = study.variants[0].draws or 1
    if asked is not None and asked < (least := 2 * neighbours_for(draws)):
        raise BnsocError(f"{draws:,} draws need {least:,} runs or more, not {asked:,}")
    if (runs := asked or RUNS_PER_NEIGHBOUR * neighbours_for(draws)) > MAX_RUNS:
        raise TooLargeError(
            f"that is {runs:,} runs of the prior; the limit is {MAX_RUNS:,}. Ask for fewer draws or runs"
        )
    return runs


def fitted_part(observed: Observed, until: int | None) -> Observed:
    """The steps, up to `until`, at which something was seen."""
    seen = ~np.isnan(observed.values).all(axis=0)
    kept = seen & (observed.steps <= (np.inf if until is None else until))
    if not kept.any():
        raise BnsocError(f"nothing was observed until step {until}: the data begin at {observed.steps[seen][0]}")
    return replace(
        observed, steps=observed.steps[kept], values=observed.values[:, kept], sample=observed.sample[:, kept]
    )


def reference_for(unknowns: Unknowns, curves: Floats, fitted: Observed, spans: Floats, seed: int) -> Reference:
    seen = as_observed(curves, fitted, spans, np.random.default_rng(as_seed(f"{seed}/prior's samples")))
    return Reference(unknowns, seen, ~np.isnan(fitted.values))


def calibrate_study(
    study: ResolvedStudy, observed: Observed, until: int | None, runs: int, machines: Machines, tell: Progress
) -> Findings:
    variant, fitted = study.variants[0], fitted_part(observed, until)
    assert variant.uncertain
    draws, uncertainty = variant.uncertain.count, variant.uncertain.uncertainty
    forecast_runs = -(-MIN_FORECAST_RUNS // draws) * draws
    if (values := max(runs * fitted.values.size, forecast_runs * observed.values.size)) > MAX_VALUES:
        raise TooLargeError(
            f"the simulated curves would have {values:,} values; the limit is {MAX_VALUES:,}. "
            "Give fewer points or runs, or record fewer steps"
        )
    prior_work = runs * (fitted.steps[-1] + 1)
    first_share = prior_work / (prior_work + forecast_runs * (observed.steps[-1] + 1))
    unknowns = Unknowns(variant, runs)
    curves = Curves(variant, fitted.series, fitted.by, fitted.steps.tolist())
    simulated = curves.simulate(range(runs), machines, lambda done: tell(done * first_share))
    spans = spans_of(variant, fitted, simulated)
    _note_unsampled(observed, spans)
    with one_blas_thread():
        reference = reference_for(unknowns, simulated, fitted, spans, variant.seed)
        if (misfit := reference.misfit(fitted.values)).is_impossible:
            raise _refusal(fitted, reference.curves[misfit.nearest], misfit, runs)
        found = reference.adjusted(fitted.values, draws)
    table, judged = (unknowns.posterior(found, count) for count in (draws, max(draws, MIN_DRAWS_TO_JUDGE)))
    posterior = Posterior(
        table=table,
        parameters=uncertainty.parameters,
        confidence=uncertainty.confidence,
        centres=unknowns.centres,
        study=identity_of(Drafting(study.spec, study.inputs, lambda *_: variant.recording), uncertainty.parameters),
    )
    variant = replace(variant, uncertain=variant.uncertain.changed(posterior=posterior))
    curves = Curves(variant, observed.series, observed.by, observed.steps.tolist())
    # Numbered after the prior's, so that no run has the luck by which its draw was chosen.
    later = range(runs, runs + forecast_runs)
    simulated = curves.simulate(later, machines, lambda done: tell(first_share + done * (1 - first_share)))
    rng = np.random.default_rng(as_seed(f"{variant.seed}/forecast's samples"))
    spans[np.isnan(spans_of(variant, observed, simulated))] = np.nan
    forecast = forecast_table(observed, as_observed(simulated, observed, spans, rng))
    prior = unknowns.prior()
    return Findings(posterior, prior, learning(prior, judged, uncertainty.parameters), forecast, misfit, runs, until)


def _note_unsampled(observed: Observed, spans: Floats) -> None:
    exact = ~np.isnan(observed.sample).all(axis=1) & np.isnan(spans[:, 0])
    if names := {series.measure: None for series, bad in zip(observed.series, exact, strict=True) if bad}:
        notify("`sample` gives the error of shares and scores alone, so these are taken as exact: %s.", listing(names))


def _refusal(fitted: Observed, curve: Floats, misfit: Misfit, runs: int) -> MisfitError:
    table = forecast_table(fitted, curve[None]).drop(columns=["low", "high"]).rename(columns={"median": "nearest"})
    table = table[table["observed"].notna()].reset_index(drop=True)
    shown = table.iloc[:: -(-len(table) // MAX_SHOWN_POINTS)].to_string(
        index=False, float_format="{:.4g}".format, na_rep=""
    )
    return MisfitError(
        f"the study cannot give these data, so there is no posterior. The nearest of {runs:,} runs is off by "
        f"{misfit.error:.0%} of the observed range (RMS), and the limit is {MAX_ERROR:.0%}. "
        f"Widen the priors, or change the model. The nearest curve:\n{shown}",
        table,
    )
