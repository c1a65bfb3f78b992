"""Names are text as typed, and match whatever their case or surrounding spaces."""

import difflib
import hashlib
import re
import unicodedata
from collections.abc import Collection, Iterable

from bnsoc.core.errors import BnsocError

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_DECIMAL = re.compile(r"(-?\d+)(?:\.(\d+))? ?(%?)")


def as_name(value: object) -> str:
    if value is None or isinstance(value, dict | list | tuple):
        raise BnsocError("a name is missing" if value is None else f"expected a name, not {brief(value)}")
    name = unicodedata.normalize("NFC", str(value).strip())
    if not name or _CONTROL.search(name):
        raise BnsocError(f"the name {brief(name)} holds a control character" if name else "a name is empty")
    return name


def fold(name: object) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(name)).casefold().split())


def plain_spelling(value: object) -> str:
    """As `fold`, and without zeros that end a decimal: programs write 1 as 1.0, and spreadsheets write 1.0 as 1."""
    text = fold(value)
    number = _DECIMAL.fullmatch(text)
    return f"{number[1]}.{(number[2] or '').rstrip('0')}".removesuffix(".") + number[3] if number else text


def is_null(value: object) -> bool:
    """Every value in our YAML is text, `null` included."""
    return value is None or (isinstance(value, str) and value.lower() in ("null", "~"))


def clears(value: object) -> bool:
    """Whether setting a key to this removes it. Only in lower case, since `Null` may be a state's name."""
    return value is None or (isinstance(value, str) and value in ("null", "~"))


def find(name: object, names: Collection[str]) -> str | None:
    """The one of `names` that `name` stands for, if any."""
    if isinstance(name, str) and name in names:
        return name
    text = unicodedata.normalize("NFC", str(name).strip())
    if text in names:
        return text
    for spelling in (fold, plain_spelling) if _DECIMAL.fullmatch(text) else (fold,):
        wanted = spelling(text)
        alike = [known for known in names if spelling(known) == wanted]
        if len(alike) > 1:
            raise BnsocError(f"{text!r} could be {listing(alike)}: type it in its exact case")
        if alike:
            return alike[0]
    return None


def match(name: object, names: Collection[str], what: str) -> str:
    """As `find`, but an unknown name is an error. `what` completes "... is not", as in "a state of Ad"."""
    found = find(name, names)
    if found is None:
        raise BnsocError(f"{brief(str(name))} is not {what}{advice(name, names)}")
    return found


def nearest(name: object, names: Iterable[str], cutoff: float = 0.75) -> str | None:
    """The name that `name` looks like a misspelling of."""
    by_letters = {_letters(known): known for known in names}
    letters = _letters(name)[:200]
    close = difflib.get_close_matches(letters, by_letters, n=1, cutoff=cutoff)
    close = close or [known for known in by_letters if _one_slip_apart(known, letters)]
    return by_letters[close[0]] if close else None


def advice(name: object, names: Collection[str]) -> str:
    # To guess one state of a node could turn a decision round.
    if states := [known for known in names if fold(known).startswith(f"{fold(name)}=")]:
        return f": name one of its states, as in {listing(states)}"
    close = nearest(name, names, cutoff=0.6)
    guess = f"; did you mean {close!r}?" if close else "."
    return f"{guess} Choose from: {listing(names)}" if names else "; there are none"


def listing(names: Iterable[object], most: int = 20) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}" + ("" if count == 1 else "s")


def brief(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 70 else text[:67] + "..."


def _letters(name: object) -> str:
    return re.sub(r"[\s_-]", "", fold(name))


def _one_slip_apart(a: str, b: str) -> bool:
    """In a short name, one wrong letter or two swapped ones are too few for a ratio to notice."""
    if len(a) != len(b) or len(a) < 3:
        return False
    return sorted(a) == sorted(b) or sum(x != y for x, y in zip(a, b, strict=True)) == 1


def as_seed(name: str) -> int:
    """64 bits that depend on a name alone, in every process."""
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8])
