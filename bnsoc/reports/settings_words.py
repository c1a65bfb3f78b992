"""A dotted key and its value in plain words. A key that is not listed here is spelt out from its parts."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.written import written_cpt
from bnsoc.core.names import find, fold, listing
from bnsoc.core.parameters import Parameters, kind_of
from bnsoc.reports.measure_words import in_series, node_label, quoted, spaced
from bnsoc.studies.resolution import ResolvedStudy
from bnsoc.studies.spec import holds_object, swept_label, swept_labels
from bnsoc.studies.variants import Variant

MAX_ITEMS = 8
_SEEDING = {
    "": "the seeding of {0}",
    ".agents": "the number of agents given {0}",
    ".at": "the step at which {0} is given",
    ".until": "the last step at which {0} is given",
    ".target": "who is given {0}",
    ".cost": "the cost of giving {0} to one agent",
    ".when.above": "the level above which {0} is given",
    ".when.below": "the level below which {0} is given",
}
_NOUNS = {
    "agents": "the number of agents",
    "steps": "the number of steps",
    "replicates": "the number of replicates",
    "seed": "the random seed",
    "traits.*": "{0}",
    "graphs.*": "the graph {0}",
    "graphs.*.degree": "the mean number of ties in {0}",
    "graphs.*.rewire": "the chance that a tie in {0} is moved",
    "graphs.*.inertia": "each agent's weight on itself in {0}",
    "graphs.*.matrix": "the weights of influence in {0}",
    "cpts.*": "the table of {0}",
    "cpts.*.ladder.weights.*": "the weight of {1} on {0}",
    "diffusion.messages.*": "the message {0}",
    "diffusion.messages.*.over": "the graph that carries {0}",
    "diffusion.messages.*.rate": "the rate at which {0} spreads",
    "diffusion.messages.*.rate.*": "the rate at which {0} spreads over {1}",
    "diffusion.messages.*.contacts": "the contacts that a carrier of {0} makes in a step",
    "diffusion.messages.*.energy": "the starting strength of {0}",
    "diffusion.messages.*.waning": "the strength that {0} keeps each step",
    "diffusion.messages.*.shares_for": "the number of steps for which {0} is passed on",
    "diffusion.messages.*.shared_if": "the condition for passing on {0}",
    "diffusion.tracked.*.start": "the starting state of {0}",
    "diffusion.tracked.*.keeps": "the lasting state of {0}",
    "diffusion.roots.*.rate": "the chance of {0} from one contact",
    "diffusion.roots.*.over": "the graph that {0} comes over",
    "diffusion.roots.*.schedule": "the schedule of {0}, by step,",
    "exchange.share": "the way of choosing what to tell",
    "exchange.initial": "the number of pieces that each agent starts with",
    "exchange.curiosity": "the chance of finding a piece in a step",
    "exchange.chattiness": "the chance of speaking in a step",
    "knowledge.individual_learning": "the share of learning done alone",
    "replacement.confederates": "the confederates' fixed responses",
    **{
        f"diffusion.{group}.*.seeds{index}{tail}": noun
        for group in ("messages", "tracked")
        for index in ("", ".#")
        for tail, noun in _SEEDING.items()
    },
}


class Key:
    """A dotted key's parts, with the rule's kind in place of `rule`, and a node's name whole even if it has dots."""

    def __init__(self, written: object, variant: Variant) -> None:
        self.written, self.variant, self.network = str(written), variant, variant.network
        pieces, self.parts = self.written.split("."), list[str]()
        while pieces:
            joined = (length for length in range(len(pieces), 1, -1) if self.node(".".join(pieces[:length])))
            length = next(joined, 1)
            self.parts.append(".".join(pieces[:length]))
            pieces = pieces[length:]
        self.of_rule = fold(self.parts[0]) == "rule" and len(self.parts) > 1
        if self.of_rule:
            self.parts[0] = kind_of(type(variant.rule))

    def node(self, name: str) -> str | None:
        return find(name, self.network.nodes) if self.network else None

    def label(self, name: object) -> str:
        return quoted(node_label(self.network, str(name)))

    def fits(self, pattern: str) -> list[str] | None:
        """The parts that stand where the pattern has a star, if the rest is alike. `#` is any item of a list."""
        wanted = pattern.split(".")
        if len(wanted) != len(self.parts):
            return None
        pairs = list(zip(wanted, self.parts, strict=True))
        alike = all(word in ("*", fold(part)) or (word == "#" and part.isdecimal()) for word, part in pairs)
        return [part for word, part in pairs if word == "*"] if alike else None

    @property
    def noun(self) -> str:
        """What the key sets, as in "the rate at which Advice spreads"."""
        return self.phrase.rstrip(",")

    @property
    def phrase(self) -> str:
        """The noun, with the comma that it needs if the sentence goes on."""
        for pattern, noun in _NOUNS.items():
            if (names := self.fits(pattern)) is not None:
                return noun.format(*map(quoted if pattern.startswith("graphs") else self.label, names))
        if row := self.cpt_row():
            return row
        parts = self.parts[1:] if self.of_rule or fold(self.parts[0]) in ("graphs", "traits", "cpts") else self.parts
        named = [
            f"item {int(part) + 1}"
            if part.isdecimal()
            else self.label(part)
            if self.node(part)
            else f"the {spaced(part)}"
            for part in parts or self.parts
        ]
        return " of ".join(reversed(named))

    def cpt_row(self) -> str | None:
        """Of a key that leads to one row of a node's table, or to one entry."""
        name = len(self.parts) > 2 and fold(self.parts[0]) == "cpts" and self.node(self.parts[1])
        if not (name and self.network and fold(self.parts[2]) == "table"):
            return None
        written = written_cpt(self.network, name)
        parents, states = written.given or tuple(written.parents), self.parts[3:]
        given = [f"{self.label(parent)} is {spaced(state)}" for parent, state in zip(parents, states, strict=False)]
        where = f", where {in_series(given)}," if given else ""
        if len(states) > len(parents):
            return f"the chance that {self.label(name)} is {spaced(states[-1])}{where}"
        return f"the chances of {self.label(name)}{where}"


def entries_of(value: Any) -> Mapping[str, Any] | None:
    """The keys that were given, in lower case, of a mapping or of parameters made in Python."""
    if isinstance(value, Parameters):
        given = {name: getattr(value, name) for name in type(value).model_fields if name in value.model_fields_set}
        return {"kind": kind_of(type(value)), **given} if "kind" in type(value).model_fields else given
    return {fold(key): inner for key, inner in value.items()} if isinstance(value, Mapping) else None


def items_of(value: Any) -> list[Any] | None:
    return list(value) if isinstance(value, list | tuple | range | np.ndarray) else None


def number_in(value: Any) -> float | None:
    """A value that was written as a number or a percentage."""
    if isinstance(value, str) and value.strip().endswith("%"):
        number = number_in(value.strip()[:-1].strip())
        return None if number is None else number / 100
    number = swept_label(value) if isinstance(value, str) else value
    return float(number) if isinstance(number, int | float | np.number) and math.isfinite(number) else None


def percentage(value: Any) -> str:
    number = number_in(value)
    return value_words(value) if number is None else f"{100 * number:.4g}%"


def value_words(value: Any, nested: bool = False) -> str:
    if (items := items_of(value)) is not None:
        texts = [value_words(item, nested=True) for item in items[:MAX_ITEMS]] + [""] * len(items[MAX_ITEMS:])
        return f"({listing(texts, MAX_ITEMS)})" if nested else in_series(texts, most=MAX_ITEMS)
    if (entries := entries_of(value)) is not None:
        shown = value if isinstance(value, Mapping) else entries
        texts = [
            f"{spaced(key)} {value_words(inner, nested=True)}" for key, inner in shown.items() if fold(key) != "kind"
        ]
        text = in_series(texts, most=MAX_ITEMS)
        if "kind" in entries:
            return value_words(entries["kind"]) + (f" (with {text})" if texts else "")
        return f"({text})" if nested else text
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, str):
        return value if "." in value or "/" in value else spaced(value)
    if isinstance(value, int | float | np.number):
        return f"{value:,}" if isinstance(value, int | np.integer) else f"{value:g}"
    if isinstance(value, Network):
        return quoted(value.name)
    return getattr(value, "__name__", None) or getattr(value, "__fspath__", lambda: "one given in Python")()


def swept_words(study: ResolvedStudy, key: str, label: Any) -> str:
    """A swept value, from the label that it has in the results."""
    values = study.spec.sweep[key]
    if not isinstance(label, str) or label not in (labels := swept_labels(values)):
        return value_words(label)
    words = value_words(value := values[labels.index(label)])
    is_alike = holds_object(value) and list(map(value_words, values)).count(words) > 1
    return f"{words} ({labels.index(label) + 1})" if is_alike else words


def point_words(study: ResolvedStudy, variant: Variant, brief: bool = False) -> str:
    """A point of the sweep. For a legend, `brief` names each key by its last part, where those differ."""
    keys = [Key(key, variant) for key in variant.point]
    values = [swept_words(study, key, label) for key, label in variant.point.items()]
    ends = [spaced(key.parts[-1]) for key in keys]
    if brief and len(set(ends)) == len(ends):
        return ", ".join(map(" ".join, zip(ends, values, strict=True)))
    return in_series(f"{key.noun} is {value}" for key, value in zip(keys, values, strict=True)) if keys else ""
