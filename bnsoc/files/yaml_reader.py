"""YAML in which every value is text as typed, and every entry knows its line."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from bnsoc.core.errors import BnsocError, Place, Problems, TooLargeError
from bnsoc.core.located import LocatedDict, LocatedList, dotted
from bnsoc.core.names import fold
from bnsoc.core.parameters import require_known_format
from bnsoc.files.compression import read_unpacked
from bnsoc.files.disk import decode, label

MAX_MEGABYTES = 64
MAX_DEPTH = 64
MAX_ALIASED = 1_000_000

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_HINTS = {
    "\t": "indent with spaces, not tabs",
    "```": "remove the ``` lines",
    "\uff1a": "use a plain colon",
    r"(?m)^ *[\w.]+:[\w\[{]": "put a space after the colon",
}


def read_yaml(path: Path, problems: Problems | None = None) -> LocatedDict:
    """Repeated keys go to `problems`, where given, so that the caller can look for more faults."""
    found = Problems() if problems is None else problems
    document = _entries(_parse_file(path, found), path)
    if problems is None:
        found.raise_any()
    return document


def parse_text(text: str, path: Path) -> LocatedDict:
    """What `read_yaml` would give if the file held this text. A text of comments alone has no entries."""
    problems = Problems()
    document = _Builder(text, label(path), problems, numbered=True).document() or LocatedDict(Place(label(path)))
    entries = _entries(document, path)
    problems.raise_any()
    return entries


def _entries(document: Any, path: Path) -> LocatedDict:
    if not isinstance(document, LocatedDict):
        raise BnsocError("expected `key: value` lines, and found none", Place(label(path)))
    require_known_format(document)
    return document


def events_of(text: str) -> Iterator[Any]:
    # Text copied from a web page has no-break spaces, which YAML would take for letters.
    return iter(yaml.parse(text.replace("\u00a0", " "), _Loader))


def top_keys(path: Path) -> set[str]:
    document = _parse_file(path, Problems())
    return set(map(fold, document)) if isinstance(document, dict) else set()


def parse_value(text: str, origin: str) -> Any:
    """A value typed on the command line, where `null` clears a key."""
    problems = Problems()
    value = _Builder(text, origin, problems, numbered=False).document()
    problems.raise_any()
    return value


def _parse_file(path: Path, problems: Problems) -> Any:
    return _Builder(decode(read_unpacked(path, MAX_MEGABYTES), path), label(path), problems, numbered=True).document()


class _Builder:
    def __init__(self, text: str, file: str, problems: Problems, numbered: bool) -> None:
        self.text, self.file, self.problems, self.numbered = text, file, problems, numbered
        self.events = events_of(text)
        self.anchors: dict[str, tuple[Any, int, int]] = {}
        self.values = self.aliased = self.deepest = 0

    def document(self) -> Any:
        try:
            documents = [
                (event, self._value(next(self.events), "", 0))
                for event in self.events
                if isinstance(event, yaml.DocumentStartEvent)
            ]
        except yaml.YAMLError as error:
            raise self._syntax_error(error) from None
        documents = [document for document in documents if document[1] is not None]
        if len(documents) > 1:
            raise BnsocError("a second document starts here: remove the `---`", self._place(documents[1][0].start_mark))
        return documents[0][1] if documents else None

    def _place(self, mark: Any) -> Place:
        return Place(self.file, mark.line + 1 if mark and self.numbered else None)

    def _syntax_error(self, error: yaml.YAMLError) -> BnsocError:
        mark, opened = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
        message = getattr(error, "problem", None) or str(error).splitlines()[0]
        if opened and mark and opened.line != mark.line:
            message += f" ({getattr(error, 'context', '')} that starts on line {opened.line + 1})"
        near = "\n".join(self.text.splitlines()[max(mark.line - 1, 0) : mark.line + 1]) if mark else ""
        hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, near)), None)
        hint = hint or "check the indentation and brackets, and put text with special signs in quotes"
        return BnsocError(f"this is not valid YAML: {message}; {hint}", self._place(mark))

    def _value(self, event: Any, path: str, depth: int) -> Any:
        if isinstance(event, yaml.ScalarEvent) and event.anchor is None:
            self.values += 1
            return event.value if event.style or event.value else None
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        self._reach(depth, event)
        before, deepest_outside, self.deepest = self.values, self.deepest, depth
        self.values += 1
        if isinstance(event, yaml.MappingStartEvent):
            value: Any = self._mapping(event, path, depth)
        else:
            value = event.value if isinstance(event, yaml.ScalarEvent) else self._list(event, path, depth)
        if event.anchor:
            self.anchors[event.anchor] = value, self.values - before, self.deepest - depth
        self.deepest = max(self.deepest, deepest_outside)
        return value

    def _reach(self, depth: int, event: Any) -> None:
        self.deepest = max(self.deepest, depth)
        if depth > MAX_DEPTH:
            raise TooLargeError(f"nested more than {MAX_DEPTH} deep, which is the limit", self._place(event.start_mark))

    def _alias(self, event: Any, depth: int) -> Any:
        if event.anchor not in self.anchors:
            raise BnsocError(f"*{event.anchor} refers to no finished &{event.anchor}", self._place(event.start_mark))
        value, size, height = self.anchors[event.anchor]
        self._reach(depth + height, event)
        self.values += size
        self.aliased += size
        if self.aliased > MAX_ALIASED:
            message = f"aliases expand to more than {MAX_ALIASED:,} values, which is the limit"
            raise TooLargeError(message, self._place(event.start_mark))
        return value

    def _list(self, start: Any, path: str, depth: int) -> LocatedList:
        items = LocatedList(self._place(start.start_mark), path)
        while not isinstance(event := next(self.events), yaml.SequenceEndEvent):
            inner = path if isinstance(event, yaml.ScalarEvent) else dotted([path, len(items)])
            same_line = event.start_mark.line == start.start_mark.line
            items.add(self._value(event, inner, depth + 1), None if same_line else self._place(event.start_mark))
        return items

    def _mapping(self, start: Any, path: str, depth: int) -> LocatedDict:
        entries, merged = LocatedDict(self._place(start.start_mark), path), []
        while not isinstance(event := next(self.events), yaml.MappingEndEvent):
            place, key = self._place(event.start_mark), self._value(event, path, depth + 1)
            if not isinstance(key, str):
                raise BnsocError("a key must be a name", place)
            value = self._value(next(self.events), dotted([path, key]), depth + 1)
            if key == "<<" and not getattr(event, "style", None):
                merged += value if isinstance(value, list) else [value]
            elif key in entries:
                first = entries.places[key].line
                self.problems.add(f"{dotted([path, key])} is given twice (first on line {first}); keep one", place)
            else:
                entries.put(key, value, place)
        for other in merged:
            if not isinstance(other, LocatedDict):
                raise BnsocError("`<<` merges `key: value` entries only", entries.place)
            for key in (key for key in other if key not in entries):
                entries.put(key, other[key], other.places[key])
        return entries
