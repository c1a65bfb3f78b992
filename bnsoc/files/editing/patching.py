"""Make a YAML text say something else by changing as little of it as can be."""

import contextlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bnsoc.core.errors import BnsocError
from bnsoc.files.editing.syntax import Entry, Span, spans_of
from bnsoc.files.formats.yaml_writer import in_quotes
from bnsoc.files.yaml_reader import parse_text

_BOM = "\ufeff"
_NEWLINE = re.compile(r"\r\n?|\n")
_PLAIN = re.compile(r"(-?\.?\w|\.\.?/)[\w./%+='()-]*( [\w./%+='()-]+)*")
_ON_ONE_LINE = {"weights", "monotone", "bands", "connect", "levels", "codes"}
_LINE_EACH = {"order", "causes", "columns"}


class Renamed(str):
    """A name that remembers what its file calls it, so that its line, comments and place stay with it."""

    was: str

    @classmethod
    def of(cls, old: str, new: str) -> "Renamed":
        renamed = cls(new)
        renamed.was = first_name(old)
        return renamed


def first_name(name: str) -> str:
    return name.was if isinstance(name, Renamed) else name


def same(old: Any, new: Any) -> bool:
    """Equal, and in the same order."""
    if old is new:
        return True
    if isinstance(old, dict) and isinstance(new, dict):
        return list(old) == list(new) and all(map(same, old.values(), new.values()))
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(same, old, new))
    return old == new


def patched(text: str, old: dict[str, Any], new: dict[str, Any]) -> str:
    """`old` has the entries of `text` in their order, though it may spell them otherwise."""
    if same(old, new):
        return text
    body, newline = _NEWLINE.sub("\n", text.removeprefix(_BOM)), next(iter(_NEWLINE.findall(text)), "\n")
    root = spans_of(body)
    if root is None:
        body = f"{body.rstrip()}\n{dumped(new)}".lstrip()
    else:
        edited = body[: root.start] + _Patch(body).value(root, old, new) + body[root.end :]
        # What is saved is always what was meant, even from YAML too exotic to edit in place.
        body = edited if _says(edited, _as_written(parse_text(body, Path()), old, new)) else rewritten(body, new)
    return _BOM * text.startswith(_BOM) + body.replace("\n", newline)


def rewritten(text: str, document: dict[str, Any]) -> str:
    """Laid out afresh, under the comments that `text` has."""
    return "".join(f"{comment}\n" for comment in re.findall(r"(?m)(?<!\S)#.*$", text)) + dumped(document)


def dumped(document: dict[str, Any]) -> str:
    return _block(document, 0).lstrip("\n") + "\n"


def _says(text: str, expected: Any) -> bool:
    with contextlib.suppress(BnsocError):
        return same(parse_text(text, Path()), expected)
    return False


def _as_written(written: Any, old: Any, new: Any) -> Any:
    """`new`, in the file's own spelling wherever it is unchanged."""
    if same(old, new):
        return written
    if not any(all(isinstance(one, kind) for one in (written, old, new)) for kind in (dict, list)):
        return new
    written_items, old_items, items = _items(written), _items(old), []
    for (key, value), at in zip(_items(new), _origins(old, new), strict=True):
        if at is None:
            items.append((key, value))
        else:
            (spelt, inner), (old_key, old_value) = written_items[at], old_items[at]
            items.append((spelt if key == old_key else key, _as_written(inner, old_value, value)))
    return dict(items) if isinstance(new, dict) else [value for _, value in items]


def _items(collection: Any) -> list[tuple[Any, Any]]:
    return list(collection.items()) if isinstance(collection, dict) else [(None, item) for item in collection]


def _origins(old: Any, new: Any) -> list[int | None]:
    """For each entry of `new`, the position in `old` that it came from."""
    names, origins = list(new), list[int | None]([None] * len(new))
    free: dict[str, list[int]] = {}
    for at, name in enumerate(old):
        free.setdefault(repr(name), []).append(at)
    for position in sorted(range(len(names)), key=lambda position: not isinstance(names[position], Renamed)):
        if candidates := free.get(repr(first_name(names[position]))):
            origins[position] = candidates.pop(0)
    if isinstance(new, list):
        unused = [at for at in range(len(old)) if at not in origins]
        if len(old) == len(new):
            if not all(isinstance(item, str) for item in new) or unused:
                return list(range(len(new)))
        elif len(old) < len(new):
            return [unused.pop(0) if at is None and unused else at for at in origins]
    return origins


class _Patch:
    def __init__(self, text: str) -> None:
        self.text = text
        self.intact: set[str] = set()
        """The anchors so far whose values are unchanged. An alias of any other is written out."""

    def keeps(self, span: Span, old: Any, new: Any) -> bool:
        return span.aliases <= self.intact and same(old, new)

    def fits(self, span: Span, old: Any, new: Any) -> bool:
        """Whether the collection can stay, with some of its entries changed."""
        kind = span.shape
        return bool(kind and isinstance(old, kind) and isinstance(new, kind) and span.entries and new)

    def value(self, span: Span, old: Any, new: Any) -> str:
        if self.keeps(span, old, new):
            self.intact |= span.anchors
            return self.text[span.start : span.end]
        if not self.fits(span, old, new):
            return _flow(new)
        entries, old_items = span.entries, _items(old)
        gaps = [self.text[before:after] for before, after in _gaps(span)]
        column = entries[0].start - self.text.rfind("\n", 0, entries[0].start) - 1
        lead = "\n" + " " * column
        flat = not span.block or all(not entry.value.block and entry.value.shape is dict for entry in entries)
        pieces = []
        for position, ((key, value), at) in enumerate(zip(_items(new), _origins(old, new), strict=True)):
            if at is None:
                piece = _entry(key, value, column, flat) if span.block else _flow_entry(key, value)
            else:
                piece = self.entry(entries[at], old_items[at], (key, value), column, not span.block)
            if span.block:
                gap = lead if at is None else gaps[at] or lead
            else:
                gap = gaps[position] if position < len(gaps) else ", "
            pieces.append(gap + piece)
        text = "".join(pieces) + self.text[entries[-1].end : span.end]
        return text.removeprefix(lead) if span.block and not gaps[0] else text

    def entry(self, entry: Entry, old: tuple[Any, Any], new: tuple[Any, Any], column: int, in_flow: bool) -> str:
        text, span = self.text, entry.value
        key = text[entry.start : entry.key_end] if old[0] == new[0] else _scalar(new[0])
        head, gap, tail = text[entry.key_end : entry.mark], text[entry.mark : span.start], text[span.end : entry.end]
        if self.keeps(span, old[1], new[1]) or self.fits(span, old[1], new[1]):
            return key + head + gap + self.value(span, old[1], new[1]) + tail
        if in_flow:
            return f"{key}:{gap or ' '}{_flow(new[1])}" if key else _flow_entry(None, new[1])
        remark = gap.split("\n")[0] if "#" in gap.split("\n")[0] else tail
        if _is_block(new[0], new[1]) and (span.block or span.shape is not dict):
            return key + head + remark + _block(new[1], column + 2)
        space = gap if gap.isspace() and "\n" not in gap else " "
        return (key + head + space + _flow(new[1])).rstrip() + remark


def _gaps(span: Span) -> Iterator[tuple[int, int]]:
    ends = [span.start, *(entry.end for entry in span.entries)]
    return zip(ends, (entry.start for entry in span.entries), strict=False)


def _is_block(key: str | None, value: Any) -> bool:
    if isinstance(value, list):
        return key is not None and any(isinstance(item, list | dict) for item in value)
    return key is not None and isinstance(value, dict) and bool(value) and key not in _ON_ONE_LINE


def _block(collection: Any, column: int, flat: bool = False) -> str:
    return "".join(f"\n{' ' * column}{_entry(key, value, column, flat)}" for key, value in _items(collection))


def _entry(key: str | None, value: Any, column: int, flat: bool) -> str:
    head = "-" if key is None else f"{_scalar(key)}:"
    if _is_block(key, value) and not flat:
        return head + _block(value, column + 2, flat=key in _LINE_EACH)
    return f"{head} {_flow(value)}".rstrip()


def _flow_entry(key: str | None, value: Any) -> str:
    return (_flow(value) or '""') if key is None else f"{_scalar(key)}: {_flow(value)}"


def _flow(value: Any) -> str:
    if isinstance(value, dict | list):
        inner = ", ".join(_flow_entry(*item) for item in _items(value))
        return f"{{{inner}}}" if isinstance(value, dict) else f"[{inner}]"
    return "" if value is None else _scalar(value)


def _scalar(text: str) -> str:
    """bnsoc reads every scalar as text, so only YAML's own signs need quotes."""
    return str(text) if _PLAIN.fullmatch(text) else in_quotes(str(text))
