"""What each policy does, in sentences made from the keys that it sets."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

from bnsoc.bayes.written import written_cpt
from bnsoc.core.names import clears, counted, find, fold
from bnsoc.core.parameters import Parameters
from bnsoc.reports.measure_words import in_series, measure_words, quoted, spaced
from bnsoc.reports.settings_words import Key, entries_of, items_of, number_in, percentage, value_words
from bnsoc.studies.resolution import ResolvedStudy

MAX_SENTENCES = 8
_TARGETS = {
    "random": "{0}, chosen at random,",
    "hubs": "{0}, the best connected,",
    "cluster": "{0}, close together,",
    "innermost": "{0} of the innermost ring",
}
_GROUPS = ("rule", "traits", "graphs", "cpts", "diffusion.messages", "diffusion.messages.*", "diffusion.tracked")
"""Keys whose entries are told one by one."""


def policy_sentences(study: ResolvedStudy) -> dict[str, list[str]]:
    """A policy that sets nothing is told by what the study has where the others differ."""
    changed = dict.fromkeys(str(key) for changes in study.spec.policies.values() for key in changes)
    told = {}
    for variant in study.first_point:
        changes = study.spec.policies.get(variant.policy) or {}
        kept = {key: value for key in changed if not changes and (value := _written(study, key)) is not None}
        verb = "Sets" if changes else "Leaves"
        sentences = [
            f"{sentence}."
            for key, value in (changes or kept).items()
            for sentence in _sentences(study, Key(key, variant), value, verb)
        ]
        if len(sentences) > MAX_SENTENCES:
            sentences[MAX_SENTENCES - 1 :] = [f"And {len(sentences) - MAX_SENTENCES + 1:,} more settings."]
        told[variant.policy] = sentences or ["Changes nothing in the study."]
    return told


def _written(study: ResolvedStudy, key: str) -> Any:
    """What the study itself has at a key, unless the sweep varies it."""
    if any(f"{fold(swept)}.".startswith(f"{fold(key)}.") for swept in study.spec.sweep):
        return None
    parts = list(map(fold, key.split(".")))
    written = functools.reduce(_part_of, parts, study.spec.written)
    return functools.reduce(_part_of, parts, study.spec) if written is None else written


def _part_of(value: Any, part: str) -> Any:
    """Of parameters, a default counts too."""
    if isinstance(value, Parameters):
        return getattr(value, part) if part in type(value).model_fields else None
    if items := items_of(value):
        return items[int(part)] if part.isdecimal() and int(part) < len(items) else None
    return (entries_of(value) or {}).get(part)


def _sentences(study: ResolvedStudy, key: Key, value: Any, verb: str) -> Iterator[str]:
    if clears(value):
        yield f"Leaves out {key.noun}"
    elif entries_of(value) and any(key.fits(group) is not None for group in (*_GROUPS, "diffusion.tracked.*")):
        if key.fits("rule") is not None:
            yield f"{'Replaces' if verb == 'Sets' else 'Keeps'} the study's rule"
        for name, inner in (value if isinstance(value, Mapping) else entries_of(value) or {}).items():
            if verb == "Sets":
                yield from _sentences(study, Key(f"{key.written}.{name}", key.variant), inner, verb)
    elif names := key.fits("diffusion.*.*.seeds") or key.fits("diffusion.*.*.seeds.#"):
        seedings = [value] if (items := items_of(value)) is None else items
        yield from (_seeding(study, key, names[1], seeding) for seeding in seedings or [0])
    elif names := key.fits("diffusion.messages.*.over"):
        graphs = [quoted(value_words(graph)) for graph in items_of(value) or [value]]
        yield f"Spreads {key.label(names[0])} over the graph{'s' * (len(graphs) > 1)} {in_series(graphs)}"
    elif items_of(value) == [] or entries_of(value) == {}:
        yield f"Leaves out {key.noun}"
    elif key.fits("cost") is not None:
        yield f"Costs {value_words(int(cost) if (cost := number_in(value)) and cost.is_integer() else value)}"
    else:
        yield f"{verb} {key.phrase} {'to' if verb == 'Sets' else 'at'} {_value(key, value)}"


def _value(key: Key, value: Any) -> str:
    entries = entries_of(value)
    if key.fits("traits.*"):
        if entries is None:
            return f"{value_words(value)} for everyone"
        if isinstance(shares := entries.get("shares"), Mapping):
            return (
                in_series(f"{spaced(state)} for {percentage(share)}" for state, share in shares.items()) + " of agents"
            )
        if entries.get("balanced"):
            return f"{value_words(entries['balanced'])} in equal numbers"
    if key.fits("diffusion.messages.*.shared_if") and isinstance(value, Mapping):
        return f"be that {_conditions(key, value)}"
    if key.cpt_row():
        return _chances(key, value)
    return quoted(value_words(value)) if isinstance(value, str) and number_in(value) is None else value_words(value)


def _chances(key: Key, value: Any) -> str:
    if number_in(value) is not None:
        return percentage(value)
    assert key.network
    written = written_cpt(key.network, str(key.node(key.parts[1])))
    states = written.listed or written.states
    if isinstance(value, str) and find(value, states):
        return f"100% {spaced(value)}"
    row = value if isinstance(value, Mapping) else dict(zip(states, items_of(value) or (), strict=False))
    if row and all(number_in(chance) is not None and find(state, states) for state, chance in row.items()):
        return in_series(f"{percentage(chance)} {spaced(state)}" for state, chance in row.items())
    return "other numbers"


def _conditions(key: Key, states: Mapping[str, Any]) -> str:
    return in_series(
        f"{key.label(node)} is {in_series(map(value_words, items_of(state) or [state]), 'or')}"
        for node, state in states.items()
    )


def _seeding(study: ResolvedStudy, key: Key, name: str, written: Any) -> str:
    seeds = {part: value for part, value in (entries_of(written) or {"agents": written}).items() if value is not None}
    action = (
        f"Sets {key.label(name)} to {value_words(seeds['state'])} for"
        if "state" in seeds
        else f"Gives {key.label(name)} to"
    )
    if number_in(seeds.get("agents")) == 0:
        is_tracked = key.fits("diffusion.tracked.*.seeds") or key.fits("diffusion.tracked.*.seeds.#")
        return f"Sets {key.label(name)} for nobody" if is_tracked else f"{action} nobody"
    sentence = f"{action} {_audience(key, seeds.get('agents'), seeds.get('target', 'random'))} {_timing(study, seeds)}"
    if fold(seeds.get("fresh")) in ("true", "yes", "on", "1"):
        sentence += ", passing over those who already have it"
    return sentence + (f", at a cost of {value_words(seeds['cost'])} each" if number_in(seeds.get("cost")) else "")


def _audience(key: Key, agents: Any, target: Any) -> str:
    count = number_in(agents)
    many = (
        "all agents"
        if count is None
        else f"{percentage(agents)} of all agents"
        if "%" in str(agents)
        else counted(count, "agent")
    )
    if isinstance(target, Mapping):
        among = "" if count is None else ", chosen among those"
        return f"{many}{among} for whom {_conditions(key, target)},"
    if (ids := items_of(target)) is not None:
        return f"{'' if count is None else f'{many} of '}the agents {in_series(map(str, ids))}"
    return _TARGETS.get(fold(target), "{0}").format(many)


def _timing(study: ResolvedStudy, seeds: Mapping[str, Any]) -> str:
    first, last = (int(number_in(seeds.get(key, seeds.get("at"))) or 0) for key in ("at", "until"))
    if not (when := entries_of(seeds.get("when"))):
        return (
            f"at each step from {first} to {last}" if last > first else f"at step {first}" if first else "at the start"
        )
    side = "above" if when.get("above") is not None else "below"
    words = measure_words(study, str(when.get("measure")))
    level = f"{(number_in(when.get(side)) or 0) * words.factor:g} {words.suffix}".strip()
    trigger = f"once {quoted(words.label)} goes {side} {level}"
    delay = f", after a wait of {counted(first, 'step')}" if first else ""
    return (f"at each of {last - first + 1} steps, starting " if last > first else "") + trigger + delay
