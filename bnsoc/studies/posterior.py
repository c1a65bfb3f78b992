"""A calibration's draws as files, and as the `uncertainty` of a study."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from bnsoc.core.columns import numbers_among, place_of_row, required_column
from bnsoc.core.errors import BnsocError, Place, at
from bnsoc.core.names import brief, find, listing
from bnsoc.core.parameters import FORMAT, require_known_format
from bnsoc.files.disk import decode, label, read_bytes
from bnsoc.files.tables import read_frame
from bnsoc.files.tables.options import TableOptions
from bnsoc.studies.dials import cpt_path
from bnsoc.studies.drafts import Drafting
from bnsoc.studies.draws import WEIGHTS_COLUMN, Posterior, Prior, Uncertainty
from bnsoc.studies.identity import identity_of
from bnsoc.studies.spec import StudySpec

DRAWS_FILE, ORIGIN_FILE = "posterior.csv", "posterior.json"
MAX_ORIGIN_MEGABYTES = 64


def origin_text(posterior: Posterior) -> str:
    """All but the draws themselves."""
    priors = {
        key: {"between": prior.ends, "best": prior.best, "scale": prior.scale}
        for key, prior in posterior.parameters.items()
    }
    origin = {"format": FORMAT, "parameters": priors, "confidence": posterior.confidence, "study": posterior.study}
    return json.dumps(origin | {"centres": posterior.centres}, indent=1, ensure_ascii=False) + "\n"


def read_posterior(draws_file: Path) -> Posterior:
    origin_file = draws_file.with_name(ORIGIN_FILE)
    for file in (draws_file, origin_file):
        if not file.is_file():
            raise BnsocError(f"there is no {label(file)}: give the folder that `bnsoc calibrate` wrote")
    with at(Place(label(origin_file))):
        try:
            origin = dict(json.loads(decode(read_bytes(origin_file, MAX_ORIGIN_MEGABYTES), origin_file)))
        except (ValueError, TypeError, RecursionError):
            raise BnsocError("the file is damaged: calibrate again") from None
        require_known_format(origin)
        origin.pop("format", None)
        posterior = Posterior.model_validate(origin | {"table": pd.DataFrame()})
    bounds = {key: prior.between for key, prior in posterior.parameters.items()}
    bounds |= {key: (np.finfo(float).tiny, 1) for entries in posterior.centres.values() for key in entries}
    frame = read_frame(draws_file, list(bounds), TableOptions())
    if frame.empty:
        raise BnsocError("the file holds no draws", Place(label(draws_file)))
    bounds |= {WEIGHTS_COLUMN: (0, 2**53)} if WEIGHTS_COLUMN in frame else {}
    columns = {key: _column(frame, key, *ends) for key, ends in bounds.items()}
    return posterior.model_copy(update={"table": pd.DataFrame(columns, index=range(len(frame)))})


def _column(frame: pd.DataFrame, key: str, least: float, most: float) -> np.ndarray:
    column = frame[key if key in frame else required_column(frame, key)]
    values = np.append(numbers_among(column.cat.categories), np.nan)[column.cat.codes]
    if (bad := ~((least <= values) & (values <= most))).any():
        found = "blank" if pd.isna(cell := column.iloc[bad.argmax()]) else brief(cell)
        message = f"{key} is {found}, and must be a number from {round(least, 300):g} to {most:g}"
        raise BnsocError(message, place_of_row(frame, int(bad.argmax())))
    return values


def with_posterior(drafting: Drafting) -> StudySpec:
    """The study, with its posterior read and checked, and with the priors and the number of draws that go with it."""
    spec, inputs, own = drafting.spec, drafting.inputs, drafting.spec.uncertainty
    if own is None or own.posterior is None:
        return spec
    posterior = own.posterior
    if isinstance(posterior, Path):
        with own.about("posterior"):
            folder = posterior.parent if posterior.name == DRAWS_FILE else posterior
            file = inputs.path(folder / DRAWS_FILE, own.place("posterior"))
            posterior = inputs.once(("posterior", file), lambda: read_posterior(file))
    added = {key: prior for key, prior in own.parameters.items() if not find(key, posterior.parameters)}
    if differences := _differences(drafting, own, posterior, added):
        cause = f"it is from another study, which differs in {listing(differences, 5)}"
        raise own.error("posterior", f"{cause}. Calibrate this study, or make those changes in a policy")
    count = len(posterior.table)
    draws = own.draws if "draws" in own.model_fields_set else count
    if draws > count:
        raise own.error("draws", f"the posterior has {count:,}: ask for no more, or calibrate again with as many")
    filled = {"posterior": posterior, "draws": draws, "confidence": posterior.confidence}
    filled["parameters"] = {**posterior.parameters, **added}
    spec = spec.model_copy(update={"uncertainty": own.model_copy(update=filled)})
    spec.validate_together()
    return spec


def _differences(drafting: Drafting, own: Uncertainty, posterior: Posterior, added: Mapping[str, Prior]) -> list[str]:
    """A parameter may be `added` where it is no part of the model, as a cost is not."""
    found = ["uncertainty.confidence"] * (own.confidence not in (None, posterior.confidence))
    for key, prior in own.parameters.items():
        earlier = posterior.parameters.get(find(key, posterior.parameters) or "")
        if earlier.model_dump() != prior.model_dump() if earlier else cpt_path(key) is not None:
            found.append(f"the prior of {key}")
    try:
        then, now = posterior.study, identity_of(drafting, posterior.parameters)
    except BnsocError:
        identity_of(drafting, {})  # a fault of the study's own comes first
        return [f"its parameters ({listing(posterior.parameters, 5)})"]
    for key in dict.fromkeys([*then, *now]):
        values = [one.get(key) for one in (then, now)]
        if values[0] != values[1]:
            there, here = (value or "not given" for value in values)
            found.append(key if "sha256" in there + here else f"{key} ({there} there, {here} here)")
    for key, prior in added.items():
        if identity_of(drafting, {key: prior}, 0) != identity_of(drafting, {key: prior}, 1):
            found.append(f"the prior of {key}")
    return found
