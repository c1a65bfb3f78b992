"""Change a study by dotted keys, keeping the place of everything else."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bnsoc.core.errors import BnsocError, Place
from bnsoc.core.located import LocatedDict, LocatedList, detached, dotted, locate
from bnsoc.core.names import brief, clears, find, fold, nearest
from bnsoc.core.parameters import Parameters

_MAX_DEPTH = 64
_CLOSE = 0.85
_NO_NUMBERS = str.maketrans("", "", "0123456789_- ")

Change = tuple[str, Any, Place | None]
"""A dotted key, its value, and where it was written."""


def overridden(data: Any, key: str, value: Any, place: Place | None) -> LocatedDict:
    """A copy of `data` with `value` at `key`. A number picks an item of a list, and `null` removes a key."""
    if key.count(".") > _MAX_DEPTH:
        raise BnsocError(f"a key may have {_MAX_DEPTH} parts", place)
    try:
        return _with(data, key.split("."), [], value, place)
    except BnsocError as error:
        raise BnsocError(f"cannot set {key}: {error}", place) from None


def _with(data: Any, parts: list[str], above: list[Any], value: Any, place: Place | None) -> Any:
    if not parts:
        return _relocated(value, dotted(above))
    if parts[0].isdecimal() and list(map(fold, above[-1:])) == ["seeds"] and not isinstance(data, list | tuple):
        data = [] if data is None else [data]  # one seeding stands for a list of it
    if isinstance(data, list | tuple):
        may_add = len(parts) == 1 and not clears(value)
        if not (parts[0].isdecimal() and len(parts[0]) < 10 and int(parts[0]) < len(data) + may_add):
            has = f"a list, whose items are numbered from 0 to {len(data) - 1}" if data else "an empty list"
            raise BnsocError(f"{dotted(above)} is {has}; a whole item at {len(data)} is added to it")
        items, index = LocatedList(locate(data), dotted(above)), int(parts[0])
        removed = len(parts) == 1 and clears(value)
        for position, item in enumerate(data):
            if position != index:
                items.add(item, locate(data, position))
            elif not removed:
                changed = _with(item, parts[1:], [*above, index], value, place)
                items.add(changed, locate(data, position) if parts[1:] else place)
        if index == len(data):
            items.add(_relocated(value, dotted([*above, index])), place)
        return items
    entries = as_entries(data, dotted(above), place)
    names = {str(name): name for name in entries}
    if list(map(fold, above)) == ["cpts"]:
        return _with_cpt_key(entries, ".".join(parts), value, place)
    # A name may itself hold dots: a part's nodes do, and so do the keys of a policy or a sweep.
    whole = list(map(fold, above)) in (["sweep"], ["uncertainty", "parameters"])
    new = len(parts) if whole or (len(above) == 2 and fold(above[0]) == "policies") else 1
    length = next((length for length in range(len(parts), 0, -1) if find(".".join(parts[:length]), names)), new)
    name = ".".join(parts[:length])
    if list(map(fold, above)) == ["policies"] and not find(name, names) and (close := misspelt(name, names)):
        raise BnsocError(
            f"no policy is named {name!r}; did you mean {close!r}? Give a new one a clearly different name"
        )
    key, rest = names.get(find(name, names) or name, name), parts[length:]
    if rest:
        entries.put(key, _with(entries.get(key), rest, [*above, key], value, place), None if key in entries else place)
    elif clears(value):
        if key in entries:
            del entries[key]
            entries.places.pop(key, None)
        else:
            entries.put(key, None, place)  # counts as absent if the key is known, and is refused if it is misspelt
    else:
        entries.put(key, _relocated(value, dotted([*above, key])), place)
    return entries


def _with_cpt_key(entries: LocatedDict, key: str, value: Any, place: Place | None) -> LocatedDict:
    """These keys lead into the network and not into the study, so they are kept whole, in the order given."""
    if (earlier := find(key, list(map(str, entries)))) is not None:
        del entries[earlier]
        entries.places.pop(earlier, None)
    if earlier is None or not clears(value):
        entries.put(key, _relocated(value, f"cpts.{key}"), place)
    return entries


def misspelt(name: str, names: Iterable[str]) -> str | None:
    """The one of `names` that a new name nearly matches. Names that differ in their numbers alone are meant."""
    letters = fold(name).translate(_NO_NUMBERS)
    return nearest(name, [known for known in names if fold(known).translate(_NO_NUMBERS) != letters], _CLOSE)


def with_changes(document: Any, changes: Sequence[Change]) -> LocatedDict:
    """A new graph that nearly has the name of another, and that nothing uses, is a slip."""
    graphs = _graph_names(document)
    for change in changes:
        document = overridden(document, *change)
    for key, _, place in changes:
        section, name = [*key.split("."), ""][:2]
        if fold(section) == "graphs" and name and not find(name, graphs) and (close := misspelt(name, graphs)):
            uses = (value for part, value in document.items() if fold(part) in ("rule", "policies", "sweep"))
            if not any(_mentions(value, name) for value in uses):
                raise BnsocError(f"cannot set {key}: no graph is named {name!r}; did you mean {close!r}?", place)
    return document


def _graph_names(document: Mapping[Any, Any]) -> list[str]:
    found = (value for key, value in document.items() if fold(key) == "graphs" and isinstance(value, Mapping))
    return [str(name) for name in next(found, ())]


def _mentions(value: Any, name: str) -> bool:
    if isinstance(value, Mapping | Parameters):
        return any(_mentions(inner, name) for inner in dict(value).values())
    if isinstance(value, list | tuple):
        return any(_mentions(inner, name) for inner in value)
    return isinstance(value, str) and fold(value) == fold(name)


def as_entries(data: Any, path: str, place: Place | None) -> LocatedDict:
    """A new mapping with what a mapping or a Parameters holds."""
    if isinstance(data, Parameters):
        given = {name: getattr(data, name) for name in data.model_fields_set}
        data = given | {"kind": type(data)} if path == "rule" or "kind" in type(data).model_fields else given
    if data is not None and not isinstance(data, Mapping):
        raise BnsocError(f"{path} is {brief(data)}, which has no keys: set {path} as a whole")
    entries = LocatedDict(locate(data) or place, path)
    entries.update(data or {})
    entries.places.update(getattr(data, "places", {}))
    return entries


def _relocated(value: Any, path: str) -> Any:
    """So that messages name the key as the study has it."""
    if isinstance(value, LocatedDict):
        entries = LocatedDict(value.place, path)
        for key, inner in value.items():
            entries.put(key, _relocated(inner, dotted([path, key])), value.places.get(key))
        return entries
    if isinstance(value, LocatedList):
        items = LocatedList(value.place, path)
        for position, inner in enumerate(value):
            items.add(_relocated(inner, dotted([path, position])), value.places.get(position))
        return items
    return detached(value)
