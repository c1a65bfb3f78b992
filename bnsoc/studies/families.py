"""Every policy at every point of the sweep. Points that differ in plain numbers alone are resolved once."""

import contextlib
import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from bnsoc.bayes.keys import parse_key
from bnsoc.bayes.setting import set_by_run
from bnsoc.bayes.uncertainty import has_confidence
from bnsoc.core.errors import MAX_PROBLEMS, BnsocError, Problem, Problems
from bnsoc.core.names import fold, listing
from bnsoc.core.numbers import as_number
from bnsoc.studies.cpt_dials import cpt_dial, require_distinct, shares_row, study_numbers
from bnsoc.studies.design import Design
from bnsoc.studies.dials import CptDial, Dial, cpt_path, differences
from bnsoc.studies.drafts import Draft, Drafting
from bnsoc.studies.draws import Draws
from bnsoc.studies.lasting import require_same_lasting
from bnsoc.studies.moving import causes_of
from bnsoc.studies.overrides import Change
from bnsoc.studies.priors import Ends, owning_policies
from bnsoc.studies.spec import StudySpec, swept_labels
from bnsoc.studies.variants import Variant


class _DoesNotRide(Exception):
    """A swept key turned out to need a study for each of its values."""


def variants_of(drafting: Drafting) -> tuple[Variant, ...]:
    """Every policy at the first point, then at the next, and so on."""
    numbers = {key: found for key, values in drafting.spec.sweep.items() if (found := _numbers(key, values))}
    while True:
        try:
            return _Sweep(drafting, numbers).variants()
        except _DoesNotRide as refusal:
            numbers = {key: found for key, found in numbers.items() if key not in refusal.args}


def _numbers(key: str, values: Sequence[Any]) -> list[float] | None:
    if fold(key).startswith(("rule.", "cpts.")) and len({"%" in str(value) for value in values}) == 1:
        with contextlib.suppress(BnsocError):
            numbers = [as_number(value) for value in values]
            return numbers if len(set(numbers)) > 1 else None
    return None


class _Sweep:
    def __init__(self, drafting: Drafting, riding: Mapping[str, Sequence[float]]) -> None:
        self.drafting, self.spec, self.riding = drafting, drafting.spec, riding
        self.swept_ends = {
            key: (self._swept(key, int(np.argmin(numbers))), self._swept(key, int(np.argmax(numbers))))
            for key, numbers in riding.items()
        }
        self.priors = self.spec.uncertainty.parameters if self.spec.uncertainty else {}
        self.drawn_ends: Ends = {
            key: ((key, prior.ends[0], prior.place("between")), (key, prior.ends[1], prior.place("between")))
            for key, prior in self.priors.items()
        }
        self.owners = owning_policies(drafting, self.drawn_ends)
        self.rows: dict[str, dict[str, float] | None] = {}
        """Those that hold a parameter, at the first point."""

    def variants(self) -> tuple[Variant, ...]:
        sweep, faults = self.spec.sweep, dict[Problem, list[str]]()
        structural = [key for key in sweep if key not in self.riding]
        families: dict[tuple[int, ...], list[Variant]] = {}
        for positions in itertools.product(*(range(len(sweep[key])) for key in structural)):
            changes, drafts = list(map(self._swept, structural, positions)), []
            for policy in self.spec.policy_names:
                found = Problems()
                with found.gather():
                    drafts.append(self._draft(policy, changes))
                for problem in found:
                    faults.setdefault(problem, []).append(policy)
            if faults and self.riding:  # each value's own message says more than that of a range
                raise _DoesNotRide(*self.riding)
            if sum(map(len, faults.values())) > MAX_PROBLEMS:
                break
            if not faults:
                families[positions] = _together(self.spec, drafts, len(families) * len(drafts))
        if faults:
            raise BnsocError(self._with_policies(problem, set(names)) for problem, names in faults.items())
        uncertain, variants = self._draws([one for family in families.values() for one in family]), []
        labels = {key: swept_labels(values) for key, values in sweep.items()}
        for positions in itertools.product(*(range(len(values)) for values in sweep.values())):
            at = dict(zip(sweep, positions, strict=True))
            point = {key: labels[key][position] for key, position in at.items()}
            swept = {key: numbers[at[key]] for key, numbers in self.riding.items()}
            for base in families[tuple(at[key] for key in structural)]:
                variants.append(replace(base, point=point, swept=swept, uncertain=uncertain))
        return tuple(variants)

    def _swept(self, key: str, position: int) -> Change:
        return key, self.spec.sweep[key][position], self.spec.place("sweep", key, position)

    def _draft(self, policy: str, changes: Sequence[Change]) -> Draft:
        """With each dial's path, found by trying its key at both ends, which also checks them."""
        common = {key: pair for key, pair in self.drawn_ends.items() if key not in self.owners}
        brought = {key: self.drawn_ends[key] for key, owners in self.owners.items() if policy in owners}

        def at_ends(moved: Mapping[str, Change]) -> Draft:
            swept, own, drawn = (
                [moved.get(key, pair[0]) for key, pair in ends.items() if cpt_path(key) is None]
                for ends in (self.swept_ends, brought, common)
            )
            return self.drafting.draft(policy, [*changes, *swept, *own], drawn)

        draft, dials = at_ends({}), dict[str, Dial | CptDial]()
        if self.spec.sweep and draft.variant.network:
            with self.spec.about("sweep"):
                require_distinct(draft.variant.network, self.spec.sweep)
        for key, (least, most) in {**self.swept_ends, **self.drawn_ends}.items():
            highest = draft if cpt_path(key) is not None else at_ends({key: most})
            with self.spec.about(*(("sweep", key) if key in self.riding else ("uncertainty", "parameters", key))):
                dial = (
                    self._cpt_dial(key, draft) if highest is draft else Dial.between(key, draft.design, highest.design)
                )
            if key in self.priors and isinstance(dial, Dial) and dial.kind is int and not dial.rides:
                at_ends({key: (key, round(as_number(least[1])) + 1, least[2])})  # some counts must be even
            if isinstance(dial, Dial) and not draft.variant.varies_by_run:
                dial = dial._replace(rides=False)
            if key in self.riding and not self._rides(key, dial, draft):
                raise _DoesNotRide(key)
            dials |= {key: dial} if dial else {}
        self._require_rows_apart(draft, dials)
        # One that does not ride is turned by validating the rule as written, which would undo those turned before it.
        dials = dict(sorted(dials.items(), key=lambda one: not isinstance(one[1], Dial) or one[1].rides))
        return draft._replace(variant=self._central(replace(draft.variant, dials=dials)))

    def _cpt_dial(self, key: str, draft: Draft) -> CptDial:
        ends, policy = {**self.swept_ends, **self.drawn_ends}[key], self.drafting.changes_of(draft.variant.policy)
        dial = cpt_dial(key, ends, draft, policy, key in self.priors)
        if key in self.priors and self.spec.sweep and (network := draft.variant.network):
            numbers = study_numbers(draft, dial.key)
            at_first_point = self.rows.setdefault(key, numbers)
            if numbers != at_first_point or shares_row(network, dial.key, self.spec.sweep):
                raise BnsocError("the sweep changes this row too, and the draws would undo that: keep one of the two")
        return dial

    def _rides(self, key: str, dial: Dial | CptDial | None, draft: Draft) -> bool:
        if isinstance(dial, CptDial):
            assert draft.variant.network
            network, others = draft.variant.network, self.riding.keys() - {key}
            beside = (parse_key(network, other) for other in draft.design.cpts)
            alone = dial.key.row is None or all(other == dial.key or other.row != dial.key.row for other in beside)
            return alone and not shares_row(network, dial.key, others)
        return dial is None or (dial.rides and (dial.kind is not int or all(map(float.is_integer, self.riding[key]))))

    def _require_rows_apart(self, draft: Draft, dials: Mapping[str, Dial | CptDial]) -> None:
        numbers = {
            cpt_path(key): [as_number(self.drawn_ends[key][0][1])]
            for key, dial in dials.items()
            if isinstance(dial, CptDial) and key in self.priors and not dial.overridden
        }
        if numbers and draft.variant.network:
            with self.spec.about("uncertainty", "parameters"):
                set_by_run(draft.variant.network, 1, numbers, None)

    def _central(self, variant: Variant) -> Variant:
        """With the rule's and the graphs' parameters at their medians, for whatever looks at it without a draw."""
        for key, prior in self.priors.items():
            if isinstance(dial := variant.dials.get(key), Dial):
                median = prior.quantiles(np.array([0.5]))
                variant = variant.turned(dial._replace(rides=False), median.round() if dial.kind is int else median)
        return variant

    def _draws(self, variants: Sequence[Variant]) -> Draws | None:
        uncertainty = self.spec.uncertainty
        if uncertainty is None:
            return None
        dials = [(key, dial) for one in variants for key, dial in one.dials.items()]
        for key in self.priors.keys() - {key for key, _ in dials}:
            setter = (
                "the sweep" if any(fold(key).startswith(f"{fold(own)}.") for own in self.spec.sweep) else "every policy"
            )
            raise uncertainty.error("parameters", f"{setter} sets {key}, so drawing it would change nothing")
        networks = [one.base_network for one in variants if one.base_network]
        rows = any(uncertainty.confidence or has_confidence(network) for network in networks)
        if not (rows or self.priors or any(one.population.drawn_by is not None for one in variants)):
            cause = "no CPT row states a `confidence`: give one here" if networks else "the rule has no network"
            raise self.spec.error("uncertainty", f"there is nothing to draw, since {cause}")
        counts = frozenset(key for key, dial in dials if isinstance(dial, Dial) and dial.kind is int)
        return Draws(uncertainty, counts, frozenset(self.owners))

    def _with_policies(self, problem: Problem, policies: set[str]) -> Problem:
        if len(policies) == len(self.spec.policy_names):
            return problem
        return Problem(f"{problem.message} (in the policy {listing(sorted(policies))})", problem.place)


def _together(spec: StudySpec, drafts: Sequence[Draft], first_family: int) -> list[Variant]:
    baseline = drafts[0]

    def is_idle(draft: Draft) -> bool:
        same = draft.variant.population.set_nodes == baseline.variant.population.set_nodes
        keys = Design.model_fields
        pairs = ((getattr(baseline.design, key), getattr(draft.design, key)) for key in keys)
        return (
            same
            and draft.variant.dials.keys() == baseline.variant.dials.keys()
            and not any(any(differences(*pair)) for pair in pairs)
        )

    variants = [
        replace(draft.variant, causes=causes, family=first_family + number, is_idle=number > 0 and is_idle(draft))
        for number, (draft, causes) in enumerate(zip(drafts, causes_of(drafts), strict=True))
    ]
    for variant in variants:  # only now is it known which traits are answers from before the study
        if variant.network and variant.causes.reading(variant.network, variant.population.answered).earlier:
            variant.behaviour.check(variant.world())
    require_same_lasting(variants, spec)
    return variants
